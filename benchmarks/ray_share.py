"""The share of a Ray run's work that falls to the command's own process, which no cluster can spread.

    python benchmarks/ray_share.py NOTES.jsonl [--copies 20] [--address auto]

Run it on a cluster of one machine. It links copies of the notes with --fast. The first quarter of the run, which
has the start-up, is left out.
"""

import argparse
import tempfile
import time
from pathlib import Path

import psutil
import ray

from ontolink.formats import read_notes
from ontolink.linker.corpus.run import link_corpus
from ontolink.linker.corpus.worker import ONE_THREAD
from ontolink.linker.settings import Settings
from ontolink.store import Store


def note_workers(seconds: dict[int, tuple[str, float]]) -> None:
    """Record each worker's title and CPU time. Ray ends workers that are idle, so this is done all along."""
    for process in psutil.process_iter(["name", "cpu_times"]):
        if process.info["name"].startswith("ray::") and process.info["cpu_times"]:
            seconds[process.pid] = process.info["name"], sum(process.info["cpu_times"][:2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("--copies", type=int, default=20)
    parser.add_argument("--address", default="auto")
    args = parser.parse_args()
    seconds: dict[int, tuple[str, float]] = {}
    with ray.init(args.address, runtime_env={"env_vars": ONE_THREAD}), tempfile.TemporaryDirectory() as scratch:
        source, out, store = Path(scratch, "notes.jsonl"), Path(scratch, "out.jsonl"), Store(Path(scratch, "db"))
        source.write_bytes(args.source.read_bytes() * args.copies)
        marks, watching = [], 0.0

        def progress(notes: int) -> None:
            nonlocal watching
            started = time.thread_time()
            note_workers(seconds)
            watching += time.thread_time() - started
            keeper = sum(used for name, used in seconds.values() if "Keeper" in name)
            total = sum(used for _, used in seconds.values())
            marks.append((time.process_time() - watching, time.thread_time() - watching, keeper, total))

        options = {"store": store, "ray": args.address, "on_progress": progress}
        summary = link_corpus(read_notes(source), out, Settings(fast=True), **options)
    own, main_thread, keeper, total = (
        last - first for first, last in zip(marks[len(marks) // 4], marks[-1], strict=True)
    )
    print(*summary.notices, f"the last three quarters of {summary.counts['notes']:,} notes:", sep="\n")
    for name, used in (("the command", own), ("its main thread", main_thread), ("the store's writer", keeper)):
        print(f"{name:20} {used:6.2f} CPU seconds  {used / (own + total):.2%}")


if __name__ == "__main__":
    main()
