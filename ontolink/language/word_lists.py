"""Reads the lists of words and phrases in the data folder."""

import re

from ontolink.files import DATA

TOKEN = re.compile(r"(\w+|[\[(](?: x |[-+–x*✓✔ ])?[\])]|\.\.|\S)")


_ONLY_WORDS = bytes(code if code < 128 and chr(code).isalnum() else 32 for code in range(256))


def ascii_words(text: str) -> bytes:
    """The text with a space for all but ASCII letters and digits: quick to split, and with the same offsets."""
    return text.encode("ascii", "replace").translate(_ONLY_WORDS)


def read_sections(name: str) -> list[tuple[str, list[str]]]:
    """The `[title]` sections of a file under the data folder, each with its lines."""
    sections: list[tuple[str, list[str]]] = []
    for line in (DATA / name).read_text(encoding="utf-8").splitlines():
        if re.fullmatch(r"\[[a-z][a-z -]+\]", line):
            sections.append((line[1:-1], []))
        elif line and not line.startswith("#"):
            sections[-1][1].append(line)
    return sections


def read_words(name: str) -> dict[str, list[str]]:
    """The plain word lists of a file, by title."""
    return {title: ", ".join(lines).split(", ") for title, lines in read_sections(name)}
