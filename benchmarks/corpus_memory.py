"""Peak memory of `ontolink link` on a corpus of short notes, and on ten times as many.

    python benchmarks/corpus_memory.py NOTES.jsonl [--notes 20000] [options of ontolink link, by default --fast]

The corpus is made of the sentences of NOTES.jsonl, drawn at random. Each note also has a word of its own, so that
caches of words and sentences keep filling. Exits with 1 if the larger run takes over 1.2 times the memory.
"""

import argparse
import json
import os
import random
import re
import string
import subprocess
import sys
import tempfile
from pathlib import Path

LIMIT = 1.2


def write_corpus(path: Path, sentences: list[str], notes: int) -> None:
    draw = random.Random(0)
    with path.open("w") as file:
        for number in range(notes):
            name = "".join(draw.choices(string.ascii_lowercase, k=7)).title()
            text = " ".join([f"Seen by {name}.", *draw.choices(sentences, k=2)])
            print(json.dumps({"id": f"note-{number}", "text": text}), file=file)


def measure(arguments: list[str]) -> tuple[float, float]:
    """The peak memory in MB of the command's largest process, and the CPU seconds of all."""
    command = subprocess.Popen([sys.executable, "-m", "ontolink", "link", *arguments])
    _, status, usage = os.wait4(command.pid, 0)
    if status:
        sys.exit("ontolink link failed")
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), usage.ru_utime + usage.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("--notes", type=int, default=20_000)
    args, options = parser.parse_known_args()
    options = options or ["--fast"]
    with args.source.open(encoding="utf-8") as file:
        texts = [json.loads(line)["text"] for line in file if line.strip()]
    sentences = [sentence for text in texts for sentence in re.split(r"(?<=\.)\s+", text) if len(sentence) < 200]
    measure(["--text", "Builds the index and compiles, if need be.", "--out", os.devnull, *options])
    peaks = []
    for notes in (args.notes, args.notes * 10):
        with tempfile.TemporaryDirectory() as folder:
            write_corpus(Path(folder, "notes.jsonl"), sentences, notes)
            peak, seconds = measure([f"{folder}/notes.jsonl", "--out", f"{folder}/out.jsonl", *options])
        print(f"{notes:>9,} notes  {peak:6.0f} MB  {seconds:6.1f} CPU seconds")
        peaks.append(peak)
    print(f"ratio {peaks[1] / peaks[0]:.2f} (limit {LIMIT})")
    return int(peaks[1] > LIMIT * peaks[0])


if __name__ == "__main__":
    sys.exit(main())
