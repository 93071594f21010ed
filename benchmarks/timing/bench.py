"""Running one measured process, and printing one row."""

import json
import os
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

SENTENCE = "Short, wide nasal bridge. No seizures."


class Cost(NamedTuple):
    """Seconds, the peak memory of the largest process, and the last line of the output."""

    wall: float
    cpu: float
    megabytes: float
    output: str


class Failed(RuntimeError):
    """A measured process ended with an error."""


def run(*command: object) -> Cost:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=out, stderr=errors)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        source = errors if process.returncode else out
        source.seek(0)
        last = source.read().strip().rpartition("\n")[2]
    if process.returncode:
        raise Failed(last)
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(wall, usage.ru_utime + usage.ru_stime, megabytes, last)


def ontolink(*arguments: object) -> Cost:
    return run(sys.executable, "-m", "ontolink", *arguments)


def texts_of(path: Path) -> list[str]:
    with path.open(encoding="utf-8", newline="\n") as lines:
        return [json.loads(line)["text"] for line in lines if line.strip()]


@dataclass
class Bench:
    """The arguments, a scratch folder, and whether any target was missed.

    This process stays small until the last parts, since a child's peak memory counts from its parent's.
    """

    args: Namespace
    scratch: Path
    missed: bool = False

    @property
    def index_option(self) -> list[object]:
        return ["--index", self.args.index] if self.args.index else []

    def link(self, *arguments: object, out: str = "out.jsonl") -> Cost:
        """`ontolink link` into a new folder, which gets a new store."""
        return ontolink("link", *arguments, *self.index_option, "--out", Path(tempfile.mkdtemp(dir=self.scratch), out))

    def python(self, job: str, notes: Path, **settings: Any) -> dict[str, Any]:
        """What a job of `probe.py` reports, with its process's peak memory."""
        settings = {"index": self.args.index and str(self.args.index), "model": "none", **settings}
        cost = run(sys.executable, "-P", Path(__file__).with_name("probe.py"), job, notes, json.dumps(settings))
        return {**json.loads(cost.output), "megabytes": cost.megabytes}

    def peer(self, name: str, notes: Path) -> Cost:
        """Its output is its characters a CPU second."""
        return run(sys.executable, Path(__file__).parent.with_name("peers.py"), name, notes)

    def corpus(self, name: str, texts: Iterable[str]) -> Path:
        path = self.scratch / f"{name}.jsonl"
        with path.open("w") as file:
            file.writelines(json.dumps({"id": f"n{at}", "text": text}) + "\n" for at, text in enumerate(texts))
        return path

    def row(
        self, name: str, value: float, unit: str = "", least: float | None = None, most: float | None = None
    ) -> None:
        verdict = ""
        if least is not None or most is not None:
            met = (least is None or value >= least) and (most is None or value <= most)
            self.missed |= not met
            verdict = f"{'met' if met else 'MISSED'}: {f'at most {most}' if least is None else f'at least {least}'}"
        shown = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
        print(f"  {name:<62}{shown:>11} {unit:<19}{verdict}".rstrip(), flush=True)
