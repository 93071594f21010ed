"""How time and memory grow with the length of one note."""

import random
import string
from collections.abc import Callable, Iterator
from itertools import chain, count, cycle, islice, repeat

from ontolink.records import MAX_NOTE_CHARS
from timing.bench import Bench, texts_of

_ENDING = ".\n\nShe has microcephaly."


def _junk(between: str) -> Iterator[str]:
    draw = random.Random(0)
    return ("".join(draw.choices(string.ascii_lowercase, k=draw.randint(5, 11))) + between for _ in count())


def _definitions() -> Iterator[str]:
    words = _junk("")
    for three in zip(words, words, words, strict=True):
        short = "{}{}-{}".format(*(word[:2] for word in three)).upper()
        yield f"{' '.join(three)} ({short}) and {short} again. "


AWKWARD: dict[str, Callable[[], Iterator[str]]] = {
    "one finding repeated": lambda: repeat("seizures "),
    "one list of findings": lambda: repeat("no short neck or wide nasal bridge, "),
    "one word": lambda: _junk(""),
    "colons": lambda: repeat(":"),
    "headings": lambda: repeat("Eyes: "),
    "measurements": lambda: repeat("height -3 SD "),
    "common abbreviations": lambda: repeat("MS ASD n/v "),
    "defined abbreviations": _definitions,
    "distinct junk words": lambda: _junk(" "),
}


def _measure(bench: Bench, pieces: Iterator[str], chars: int) -> dict:
    text = "".join(islice(chain.from_iterable(pieces), chars - len(_ENDING))) + _ENDING
    result = bench.python("offsets", bench.corpus("note", [text]), fast=True)
    if not result["right"]:
        bench.missed = True
        print("  MISSED: the finding at the end of this note was not reported at its place")
    return result


def length(bench: Bench) -> None:
    texts = texts_of(bench.args.articles)
    short, long = (_measure(bench, cycle(texts), chars)["cpu"] for chars in (100_000, 1_000_000))
    bench.row("a note of 1 MB", long, "s CPU")
    bench.row("  over one of 100 kB", long / short, "times", most=13)


def limit(bench: Bench) -> None:
    """Awkward notes of the greatest length, beside notes a tenth as long."""
    for name, pieces in AWKWARD.items():
        tenth, whole = (_measure(bench, pieces(), MAX_NOTE_CHARS // share) for share in (10, 1))
        bench.row(f"{name}, {MAX_NOTE_CHARS:,} characters", whole["cpu"], "s CPU")
        bench.row("  over a tenth of that", whole["cpu"] / tenth["cpu"], "times", most=20)
        bench.row("  peak memory", whole["megabytes"], "MB")
