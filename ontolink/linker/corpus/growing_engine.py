"""Linking in this process, joined by worker processes once the corpus is large enough to pay for them."""

import math
from collections.abc import Iterator
from concurrent.futures import Future
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ontolink.linker.corpus import machine
from ontolink.linker.corpus.batches import Work
from ontolink.linker.corpus.worker import NO_GPU, Done, Profile, Task, Worker, set_threads

if TYPE_CHECKING:
    from ontolink.linker.corpus.process_engine import Child
    from ontolink.store.answers import AnswerCache

CHARS_PER_PROCESS = 5_000_000
READER_CHARS_PER_THREAD = 150_000
"""The work that pays for one more process, without the reader and with it: some five times what a start costs."""

READER_THREADS = 4
"""The reader's threads share one copy of the linker, but wait while the rest of a batch is done by one of them."""

PROCESS_BYTES = 600 * 2**20
"""The free memory that is wanted for each further process. About half of it is used."""


class Growing:
    """Uses every core that memory allows.

    Args:
        expected_chars: What is known beforehand of the corpus's size. What has been read so far counts too.
    """

    def __init__(self, task: Task, answers: "AnswerCache | None", expected_chars: int) -> None:
        self._task, self._answers, self._expected_chars = task, answers, expected_chars
        self._children: list[Child] = []
        self._cores = machine.cores()
        self._threads_before = set_threads(1)
        most = min(self._threads_before, self._cores if task.asks_a_server else READER_THREADS)
        self._threads = math.ceil(self._cores / math.ceil(self._cores / most))
        try:
            set_threads(self._threads)
            self._own = Worker(task, answers)
        except BaseException:
            set_threads(self._threads_before)
            raise
        self._reads = bool(self.profile().description.get("reader"))
        if not self._reads:
            self._threads = 1
            set_threads(1)

    def profile(self) -> Profile:
        return self._own.profile()

    def link(self, batches: Iterator[Work]) -> Iterator[Done]:
        """Workers start after the first batch, so that the kernels are compiled once."""
        read_chars = 0
        for work in batches:
            read_chars += work.chars
            yield self._own.link_one(work)
            if self._wanted(read_chars):
                from ontolink.linker.corpus.process_engine import BATCHES_AHEAD, in_order

                submitted = self._submitted(batches, read_chars, 2 if self._reads else BATCHES_AHEAD)
                yield from in_order(submitted, lambda: (len(self._children) + 1) * BATCHES_AHEAD)

    def close(self) -> None:
        if self._children:
            self._children[0].stop(self._children)
        self._own.close()
        set_threads(self._threads_before)

    def _submitted(self, batches: Iterator[Work], read_chars: int, most_in_hand: int) -> Iterator[Future[Done]]:
        """This process links a batch itself while the workers are starting, or have enough to do."""
        for work in batches:
            read_chars += work.chars
            while len(self._children) < self._wanted(read_chars):
                self._children.append(self._child())
            ready = [child for child in self._children if child.started.done() and child.started.result()]
            child = min(ready, key=lambda child: child.load(), default=None)
            if child and child.load() < most_in_hand:
                yield child.submit(work)
            else:
                linked: Future[Done] = Future()
                linked.set_result(self._own.link_one(work))
                yield linked

    def _wanted(self, read_chars: int) -> int:
        share = READER_CHARS_PER_THREAD * self._threads if self._reads else CHARS_PER_PROCESS
        paid_for = max(read_chars, self._expected_chars) // share
        return paid_for and min(paid_for, self._most_children)

    @cached_property
    def _most_children(self) -> int:
        """None where PyTorch's own threads use the cores, or a server sets the pace."""
        if self._own.has_transformer or self._task.asks_a_server or (self._own.model and not machine.gpus()):
            return 0
        return min(math.ceil(self._cores / self._threads) - 1, machine.free_memory() // PROCESS_BYTES)

    def _child(self) -> "Child":
        from multiprocessing import Pipe

        from ontolink.linker.corpus.process_engine import Child, Role
        from ontolink.linker.corpus.shared_model import serve

        asks: Any = None
        if self._own.model:
            served, asks = Pipe()
            serve(self._own.model, served)
        return Child(self._task, self._answers, Role(NO_GPU, self._threads, asks))
