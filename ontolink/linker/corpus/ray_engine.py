"""Linking on a Ray cluster. Workers keep their linker from task to task, and Ray repeats the tasks of one that dies.

A stream of notes goes through Ray Data. That cannot draw on a stream that only the driver can read, so batches go out
in waves, each a dataset. Shards of files are plain tasks, which cost the driver far less.
"""

import logging
import os
import pickle
import random
import socket
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import islice
from typing import Any, TypeVar
from urllib.parse import urlsplit

from ontolink.errors import InputError, ModelError, OntolinkError
from ontolink.linker.corpus.batches import Work
from ontolink.linker.corpus.collector import collect_seldom
from ontolink.linker.corpus.shared_model import Call, SharedModel, answer, outcome, result
from ontolink.linker.corpus.worker import NO_GPU, ONE_THREAD, Done, Profile, Task, Worker
from ontolink.store.answers import AnswerCache

try:
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
except ImportError:
    raise InputError("--ray needs Ray Data. Install ontolink's `ray` extra.") from None

_WAVE_BATCHES_PER_WORKER = 32
_MAX_WAVE_BATCHES = 4_096
_RETRIES = 5
_RESTARTING = {"max_restarts": _RETRIES, "max_task_retries": _RETRIES}

Item = TypeVar("Item")
Value = TypeVar("Value")

_outcome = partial(outcome, where="on a Ray worker")


class Cluster:
    """A running cluster, of which this machine is a node. ontolink never starts one.

    With a local language model, each GPU gets one engine, which all the workers ask. No worker takes a GPU itself.
    """

    def __init__(self, task: Task, answers: AnswerCache | None, address: str, workers: int | None) -> None:
        self._connected_here = not ray.is_initialized()
        if self._connected_here:
            _connect(address)
        resources = ray.cluster_resources()
        self.task, self.workers = task, workers or max(1, int(resources.get("CPU", 1)))
        self._options = {"runtime_env": {"env_vars": NO_GPU}} if resources.get("GPU") else {}
        self._run = ray.remote(max_retries=_RETRIES, **self._options)(_call)
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        self._keeper = ray.remote(num_cpus=0, scheduling_strategy=here, **_RESTARTING)(_Keeper).remote()
        self._cache = _RemoteCache(self._keeper, answers) if answers and not task.settings.fast else None

    def profile(self) -> Profile:
        return next(self.map_with_worker(_profile, [None]))

    def link(self, batches: Iterator[Work]) -> Iterator[Done]:
        import ray.data

        while wave := list(islice(batches, min(self.workers * _WAVE_BATCHES_PER_WORKER, _MAX_WAVE_BATCHES))):
            dataset = ray.data.from_items(
                [{"work": pickle.dumps(work)} for work in wave], override_num_blocks=len(wave)
            )
            dataset.context.execution_options.preserve_order = True
            dataset.context.enable_progress_bars = False
            linked = dataset.map(
                partial(_link, self._recipe), compute=ray.data.TaskPoolStrategy(size=self.workers), **self._options
            )
            with _explaining_loss():
                for rows in linked.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
                    yield from map(result, rows["done"].to_pylist())

    def map(self, function: Callable[[Item], Value], items: Iterable[Item]) -> Generator[Value]:
        """The function's values in order, each from a task. As many run at once as there are workers."""
        pending: deque[Any] = deque()
        running: list[Any] = []
        try:
            for item in items:
                if len(running) >= self.workers:
                    running = ray.wait(running)[1]
                pending.append(self._run.remote(partial(function, item)))
                running.append(pending[-1])
                while pending[0] not in running:
                    yield Started(pending.popleft()).result()
            while pending:
                yield Started(pending.popleft()).result()
        finally:
            for left in pending if ray.is_initialized() else ():
                ray.cancel(left, force=True)  # A linker that was stopped halfway must not be used again.

    def map_with_worker(self, function: Callable[[Worker, Item], Value], items: Iterable[Item]) -> Generator[Value]:
        return self.map(partial(_with_worker, function, self._recipe), items)

    def start_here(self, call: Callable[[], object]) -> "Started":
        """Start a call in another process on this machine, after any that were started before."""
        return Started(self._keeper.run.remote(call))

    def on_each_node(self, call: Callable[[], Value]) -> list[Value]:
        nodes = [node["NodeID"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
        places = [NodeAffinitySchedulingStrategy(node, soft=False) for node in nodes]
        started = [self._run.options(num_cpus=0, scheduling_strategy=place).remote(call) for place in places]
        return [Started(each).result() for each in started]

    def close(self) -> None:
        if self._connected_here:
            ray.shutdown()
        else:
            for actor in (self._keeper, *(self._recipe.engines if "_recipe" in vars(self) else ())):
                ray.kill(actor)

    @cached_property
    def _recipe(self) -> "_Recipe":
        return _Recipe(self.task, self._cache, self._engines())

    def _engines(self) -> tuple[Any, ...]:
        gpus = min(int(ray.available_resources().get("GPU", 0)), self.workers) if self.task.may_run_a_model else 0
        engines = [ray.remote(num_cpus=0, num_gpus=1, **_RESTARTING)(_Engine).remote(self.task) for _ in range(gpus)]
        names = {Started(name).result() for name in [engine.answer.remote(("name", (), {})) for engine in engines]}
        if len(names) > 1:
            raise ModelError("The cluster's GPUs do not all run the same model. Name one that fits them all.")
        return tuple(engines) if any(names) else ()


@dataclass
class Started:
    """A task or a call that gives an `outcome`."""

    reference: Any

    def done(self) -> bool:
        return bool(ray.wait([self.reference], timeout=0)[0])

    def result(self) -> Any:
        with _explaining_loss():
            return result(ray.get(self.reference))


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
            f"Ray could not finish a task ({type(error).__name__}). Every node needs this version of ontolink, and "
            "memory for a linker on each core; Ray's logs say more."
        ) from None


class _Keeper:
    """An actor on the machine that has the store, which does the writing that only one process can do."""

    def run(self, call: Callable[[], object]) -> bytes:
        return _outcome(call)


@dataclass(frozen=True)
class _RemoteCache:
    keeper: Any
    answers: AnswerCache

    def get_many(self, keys: Sequence[str]) -> dict[str, str]:
        return dict(result(ray.get(self.keeper.run.remote(partial(self.answers.get_many, keys)))))

    def put_many(self, values: dict[str, str]) -> None:
        result(ray.get(self.keeper.run.remote(partial(self.answers.put_many, values))))


class _Engine:
    """The model that the settings name, as an actor with a GPU of its own."""

    def __init__(self, task: Task) -> None:
        self._task = task

    @cached_property
    def _worker(self) -> Worker:
        return Worker(self._task, None)

    def answer(self, call: Call) -> bytes:
        return _outcome(lambda: result(answer(self._worker.model, call)))


@dataclass(frozen=True)
class _Recipe:
    """All that a worker's linker is made from."""

    task: Task
    cache: _RemoteCache | None
    engines: tuple[Any, ...]

    def ask(self, call: Call) -> bytes:
        return bytes(ray.get(random.SystemRandom().choice(self.engines).answer.remote(call)))


@lru_cache(maxsize=1)
def _worker(recipe: _Recipe) -> Worker:
    collect_seldom()
    return Worker(recipe.task, recipe.cache, SharedModel.behind(recipe.ask) if recipe.engines else None)


def _call(call: Callable[[], object]) -> bytes:
    return _outcome(call)


def _with_worker(function: Callable[[Worker, Item], Value], recipe: _Recipe, item: Item) -> Value:
    return function(_worker(recipe), item)


def _profile(worker: Worker, _: None) -> Profile:
    return worker.profile()


def _link(recipe: _Recipe, row: dict[str, bytes]) -> dict[str, bytes]:
    return {"done": _outcome(lambda: _worker(recipe).link_one(pickle.loads(row["work"])))}
