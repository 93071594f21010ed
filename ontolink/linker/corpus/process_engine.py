"""Worker processes on this machine. Each maps the same index files into memory, so the system keeps one copy."""

import multiprocessing
import os
import signal
import threading
import warnings
from collections import deque
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache
from multiprocessing.connection import Connection, wait

from ontolink.errors import OntolinkError
from ontolink.linker.corpus.batches import Work
from ontolink.linker.corpus.collector import collect_seldom
from ontolink.linker.corpus.worker import Done, Profile, Task, Worker
from ontolink.store.answers import AnswerCache

ONE_THREAD = {
    **{f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")},
    "VECLIB_MAXIMUM_THREADS": "1",
}
_BATCHES_AHEAD = 6  # for each worker: enough to keep it busy while the parent writes to the store


class Processes:
    def __init__(self, task: Task, answers: AnswerCache | None, workers: int) -> None:
        context = multiprocessing.get_context("spawn")
        self._watched, self._lifeline = context.Pipe(duplex=False)
        self._pool = ProcessPoolExecutor(workers, context, _start, (self._watched,))
        self._task, self._answers, self._workers = task, answers, workers

    def profile(self) -> Profile:
        """One request for each worker, so that all start at once."""
        with _explaining_loss():
            first, *_ = [self._pool.submit(_profile, self._task, self._answers) for _ in range(self._workers)]
            profile, warned = first.result()
        for warning in warned:
            warnings.warn(warning, stacklevel=1)
        return profile

    def link(self, batches: Iterator[Work]) -> Iterator[Done]:
        pending: deque[Future[Done]] = deque()
        with _explaining_loss():
            for work in batches:
                pending.append(self._pool.submit(_link, self._task, self._answers, work))
                while pending and (pending[0].done() or len(pending) >= self._workers * _BATCHES_AHEAD):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

    def close(self) -> None:
        self._lifeline.close()
        self._pool.shutdown(cancel_futures=True)
        self._watched.close()


@contextmanager
def _explaining_loss() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor:
        raise OntolinkError("A worker process was killed. If memory ran out, use fewer --workers.") from None


def _start(watched: Connection) -> None:
    """Set a worker up. It ends when the parent closes the pipe, or dies, and leaves Ctrl-C to the parent."""
    from threadpoolctl import threadpool_limits

    def watch() -> None:
        wait([watched])
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.simplefilter("ignore")
    collect_seldom()
    os.environ.update(ONE_THREAD)
    threadpool_limits(1)  # for libraries that the parent's main module has loaded already


_worker = cache(Worker)


def _profile(task: Task, answers: AnswerCache | None) -> tuple[Profile, list[str]]:
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("default", UserWarning)
        return _worker(task, answers).profile(), [str(warning.message) for warning in warned]


def _link(task: Task, answers: AnswerCache | None, work: Work) -> Done:
    return _worker(task, answers).link_one(work)
