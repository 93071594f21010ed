"""Linking on a Ray cluster, with Ray Data.

Ray Data cannot draw on a stream that only the driver can read, so batches go out in waves, each a dataset. Its tasks
keep their linker from one wave to the next, and Ray repeats those of a worker that dies.
"""

import logging
import os
import pickle
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

from ontolink.errors import InputError, OntolinkError, withholding_text
from ontolink.linker.corpus.batches import Work
from ontolink.linker.corpus.worker import ONE_THREAD, Done, Profile, Task, Worker
from ontolink.store.answers import AnswerCache

try:
    import ray
    import ray.data
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
except ImportError:
    raise InputError("--ray needs Ray Data. Install ontolink's `ray` extra.") from None

_WAVE_BATCHES_PER_WORKER = 32
_MAX_WAVE_BATCHES = 4_096
_KEEPER_RESTARTS = 3


class Cluster:
    """A running cluster, of which this machine is a node. ontolink never starts one."""

    def __init__(self, task: Task, answers: AnswerCache | None, address: str, workers: int | None) -> None:
        self._connected_here = not ray.is_initialized()
        if self._connected_here:
            _connect(address)
        self._task = task
        self._workers = workers or max(1, int(ray.cluster_resources().get("CPU", 1)))
        self._cache = None
        if answers:
            here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
            keeper = ray.remote(num_cpus=0, max_restarts=_KEEPER_RESTARTS, max_task_retries=_KEEPER_RESTARTS)(_Keeper)
            self._cache = _RemoteCache(keeper.options(scheduling_strategy=here).remote(answers))

    def profile(self) -> Profile:
        with _explaining_loss():
            profile: Profile = _result(ray.get(ray.remote(_profile).remote(self._task, self._cache)))
        return profile

    def link(self, batches: Iterator[Work]) -> Iterator[Done]:
        while wave := list(islice(batches, min(self._workers * _WAVE_BATCHES_PER_WORKER, _MAX_WAVE_BATCHES))):
            dataset = ray.data.from_items(
                [{"work": pickle.dumps(work)} for work in wave], override_num_blocks=len(wave)
            )
            dataset.context.execution_options.preserve_order = True
            dataset.context.enable_progress_bars = False
            linked = dataset.map(
                partial(_link, self._task, self._cache),
                compute=ray.data.TaskPoolStrategy(size=self._workers),
            )
            with _explaining_loss():
                for rows in linked.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
                    yield from map(_result, rows["done"].to_pylist())

    def close(self) -> None:
        if self._connected_here:
            ray.shutdown()


def _connect(address: str) -> None:
    if address != "auto":
        _check_reachable(address)
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, runtime_env={"env_vars": ONE_THREAD})
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise InputError(f"Cannot join the Ray cluster at {address}: {error}") from None


def _check_reachable(address: str) -> None:
    """Ray itself would try a wrong address for many minutes."""
    try:
        place = urlsplit(f"//{address}")
        if not place.hostname or not place.port:
            raise ValueError
        socket.create_connection((place.hostname, place.port), timeout=10).close()
    except ValueError:
        raise InputError("--ray takes the HOST:PORT of a running cluster, or auto. `ray start` starts one.") from None
    except OSError as error:
        raise InputError(f"No Ray cluster answers at {address}: {error.strerror or error}.") from None


@contextmanager
def _explaining_loss() -> Iterator[None]:
    try:
        yield
    except ray.exceptions.RayError as error:
        raise OntolinkError(
            f"Ray could not finish a batch ({type(error).__name__}). Every node needs this version of ontolink, and "
            "memory for a linker on each core; Ray's logs say more."
        ) from None


def _outcome(call: Callable[[], object]) -> bytes:
    """A call's result or its error, as a value. Ray would write a raised error to its logs, and wrap it."""
    try:
        with withholding_text("on a Ray worker"):
            return pickle.dumps(call())
    except (OntolinkError, OSError) as error:
        return pickle.dumps(error)


def _result(outcome: bytes) -> Any:
    if isinstance(value := pickle.loads(outcome), Exception):
        raise value
    return value


class _Keeper:
    """The store's cache of model answers, as an actor on the machine that has the store."""

    def __init__(self, answers: AnswerCache) -> None:
        self._answers = answers

    def get_many(self, keys: Sequence[str]) -> bytes:
        return _outcome(lambda: self._answers.get_many(keys))

    def put_many(self, values: dict[str, str]) -> bytes:
        return _outcome(lambda: self._answers.put_many(values))


@dataclass(frozen=True)
class _RemoteCache:
    keeper: Any

    def get_many(self, keys: Sequence[str]) -> dict[str, str]:
        return dict(_result(ray.get(self.keeper.get_many.remote(keys))))

    def put_many(self, values: dict[str, str]) -> None:
        _result(ray.get(self.keeper.put_many.remote(values)))


@cache
def _worker(task: Task, answers: _RemoteCache | None) -> Worker:
    return Worker(task, answers)


def _profile(task: Task, answers: _RemoteCache | None) -> bytes:
    return _outcome(lambda: _worker(task, answers).profile())


def _link(task: Task, answers: _RemoteCache | None, row: dict[str, bytes]) -> dict[str, bytes]:
    return {"done": _outcome(lambda: _worker(task, answers).link_one(pickle.loads(row["work"])))}
