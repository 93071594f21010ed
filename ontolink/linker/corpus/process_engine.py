"""Worker processes on this machine. Each maps the same index files into memory, so the system keeps one copy."""

import multiprocessing
import os
import signal
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from typing import Any, NamedTuple

from ontolink.errors import OntolinkError
from ontolink.linker.corpus import machine
from ontolink.linker.corpus.batches import Work
from ontolink.linker.corpus.collector import collect_seldom
from ontolink.linker.corpus.shared_model import SharedModel, serve, through
from ontolink.linker.corpus.worker import NO_GPU, ONE_THREAD, Done, Profile, Task, Worker, set_threads
from ontolink.store.answers import AnswerCache

BATCHES_AHEAD = 6
"""For each worker: enough to keep it busy while the parent writes to the store."""

_SPAWN = multiprocessing.get_context("spawn")


class Role(NamedTuple):
    """What sets one worker apart from the others.

    Attributes:
        devices: What it adds to its environment, to see one GPU or none.
        asks: The pipe to the process whose model it uses, if it does not open its own.
        serves: The pipes of the workers that use its model.
    """

    devices: dict[str, str]
    threads: int = 1
    asks: Connection | None = None
    serves: Sequence[Connection] = ()


class Child:
    """One worker process, which starts at once. `started` gives its profile and its warnings."""

    def __init__(self, task: Task, answers: AnswerCache | None, role: Role) -> None:
        watched, self._lifeline = _SPAWN.Pipe(duplex=False)
        self._pool = ProcessPoolExecutor(1, _SPAWN, _set_up, (watched, role))
        self._in_hand: list[Future[Done]] = []
        self.started = self._pool.submit(_start, task, answers)
        for inherited in filter(None, (watched, role.asks, *role.serves)):
            inherited.close()

    def load(self) -> int:
        self._in_hand = [future for future in self._in_hand if not future.done()]
        return len(self._in_hand)

    def submit(self, work: Work) -> Future[Done]:
        self._in_hand.append(self._pool.submit(_link, work))
        return self._in_hand[-1]

    @staticmethod
    def stop(children: Sequence["Child"]) -> None:
        for child in children:
            child._lifeline.close()
        for child in children:
            child._pool.shutdown(cancel_futures=True)


class Processes:
    """A given number of workers. With GPUs, each of the first workers has one, and the rest use their models."""

    def __init__(self, task: Task, answers: AnswerCache | None, workers: int) -> None:
        self._children = [Child(task, answers, role) for role in _roles(task, workers)]

    def profile(self) -> Profile:
        with explaining_loss():
            profile, warned = self._children[0].started.result()
        for warning in warned:
            warnings.warn(warning, stacklevel=1)
        return profile

    def link(self, batches: Iterator[Work]) -> Iterator[Done]:
        submitted = (min(self._children, key=Child.load).submit(work) for work in batches)
        return in_order(submitted, lambda: len(self._children) * BATCHES_AHEAD)

    def close(self) -> None:
        Child.stop(self._children)


def in_order(submitted: Iterator[Future[Done]], most_ahead: Callable[[], int]) -> Iterator[Done]:
    pending: deque[Future[Done]] = deque()
    with explaining_loss():
        for future in submitted:
            pending.append(future)
            while pending and (pending[0].done() or len(pending) >= most_ahead()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def explaining_loss() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor:
        raise OntolinkError("A worker process was killed. If memory ran out, use fewer --workers.") from None


def _roles(task: Task, workers: int) -> list[Role]:
    gpus = machine.gpus()[:workers]
    if not gpus:
        return [Role({})] * workers
    devices = [{"CUDA_VISIBLE_DEVICES": gpu} for gpu in gpus]
    if "_parallel_size" in os.environ.get("ONTOLINK_VLLM_OPTIONS", ""):  # one engine that spans them
        devices = [{}]
    if not task.may_run_a_model:
        return [*map(Role, devices), *[Role(NO_GPU)] * (workers - len(devices))]
    pipes: list[Any] = [_SPAWN.Pipe() for _ in range(workers - len(devices))]
    hosts = [Role(each, serves=[end for end, _ in pipes[at :: len(devices)]]) for at, each in enumerate(devices)]
    return [*hosts, *(Role(NO_GPU, asks=end) for _, end in pipes)]


_state: dict[str, Any] = {}
"""In a worker process, its "role" and then its "worker"."""


def _set_up(watched: Connection, role: Role) -> None:
    """A worker ends when the parent closes the pipe, or dies, and leaves Ctrl-C to the parent."""
    from threadpoolctl import threadpool_limits

    def watch() -> None:
        try:
            wait([watched])
        finally:
            os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.simplefilter("ignore")
    collect_seldom()
    os.environ.update(ONE_THREAD | role.devices)
    threadpool_limits(1)  # for libraries that the parent's main module has loaded already
    _state["role"] = role


def _start(task: Task, answers: AnswerCache | None) -> tuple[Profile, list[str]]:
    role: Role = _state["role"]
    try:
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("default", UserWarning)
            set_threads(role.threads)
            worker = Worker(task, answers, SharedModel.behind(through(role.asks)) if role.asks else None)
    except BaseException as error:
        _state["error"] = error
        for pipe in role.serves:
            pipe.close()
        raise
    for pipe in role.serves:
        serve(worker.model, pipe)
    _state["worker"] = worker
    return worker.profile(), [str(warning.message) for warning in warned]


def _link(work: Work) -> Done:
    if "error" in _state:
        raise _state["error"]
    done: Done = _state["worker"].link_one(work)
    return done
