"""The syntax of concept IDs: CURIEs such as HP:0001250, and SNOMED CT identifiers (SCTIDs)."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from ontolink.grammars.trie import either, trie_pattern

CURIE = re.compile(r"([A-Za-z][A-Za-z0-9_.-]*):([A-Za-z0-9_](?:[A-Za-z0-9_.-]*[A-Za-z0-9_])?)")
SCTID = re.compile(r"[1-9][0-9]{5,17}")

_PERMUTATION = (1, 5, 7, 6, 2, 8, 3, 0, 9, 4)
_KINDS = {"0": "concept", "1": "description", "2": "relationship"}


@dataclass(frozen=True, slots=True)
class SctidParts:
    """An SCTID's fields, left to right. Only the long form, which extensions use, has a namespace."""

    item: str
    namespace: str | None
    partition: str
    check_digit: str

    @property
    def kind(self) -> str | None:
        """What the partition says the ID names: concept, description, relationship or expression. None if unknown."""
        if self.partition == "16":
            return "expression"
        return _KINDS.get(self.partition[1]) if self.partition[0] in "01" else None


def split_curie(text: str) -> tuple[str, str] | None:
    """The prefix and the local part, or None if `text` is not a CURIE."""
    match = CURIE.fullmatch(text)
    return (match[1], match[2]) if match else None


def split_sctid(text: str) -> SctidParts | None:
    """The fields of an SCTID, or None if `text` does not have that shape. The check digit is not verified."""
    if not SCTID.fullmatch(text):
        return None
    body, partition, check = text[:-3], text[-3:-1], text[-1]
    if partition[0] != "1":
        return SctidParts(body, None, partition, check)
    return SctidParts(body[:-7], body[-7:], partition, check) if len(body) > 7 else None


def is_sctid(text: str, kind: str = "concept") -> bool:
    """Whether `text` is a well-formed SCTID of this kind, with a right check digit."""
    parts = split_sctid(text)
    return parts is not None and parts.kind == kind and verhoeff_valid(text)


def verhoeff_valid(digits: str) -> bool:
    """Whether the last digit is the Verhoeff check digit of those before it."""
    if not (digits.isascii() and digits.isdigit()):
        return False
    product = 0
    for position, digit in enumerate(map(int, reversed(digits))):
        for _ in range(position % 8):
            digit = _PERMUTATION[digit]
        product = _dihedral(product, digit)
    return product == 0


def verhoeff_digit(digits: str) -> str:
    """The check digit to append to `digits`."""
    for check in "0123456789":
        if verhoeff_valid(digits + check):
            return check
    raise ValueError("A Verhoeff check digit is defined for decimal digits only.")


def _dihedral(a: int, b: int) -> int:
    """The product in the dihedral group of order 10: 0 to 4 are rotations, and 5 to 9 reflections."""
    turn = (a + b if a < 5 else a - b) % 5
    return turn + 5 * ((a < 5) != (b < 5))


def shape_pattern(ids: Iterable[str]) -> str:
    """A regular expression for strings that look like these IDs, whether or not they exist: `HP:[0-9]{7}` for HPO.

    Numbers of several lengths, as in SCTIDs, give a range of lengths.
    """
    lengths: dict[str, set[int]] = defaultdict(set)
    for concept_id in ids:
        stem = concept_id.rstrip("0123456789")
        lengths[stem].add(len(concept_id) - len(stem))
    shapes = []
    for stem, seen in sorted(lengths.items(), reverse=True):
        low, high = min(seen), max(seen)
        shapes.append(re.escape(stem) + (f"[0-9]{{{low}}}" if low == high else f"[0-9]{{{low},{high}}}"))
    return either(shapes)


def every_id_pattern(ids: Iterable[str]) -> str:
    """A regular expression that matches exactly these IDs, with shared beginnings written once.

    An ID that begins another is followed by a line end, so strip the answer: outlines-core does not reliably go on
    past a complete match, and could never write the longer one.
    """
    ordered = sorted(set(ids))
    if not ordered:
        raise ValueError("A pattern needs at least one ID.")
    beginnings = {first for first, second in pairwise(ordered) if second.startswith(first)}
    return trie_pattern(word + "\n" if word in beginnings else word for word in ordered)
