"""Finds the abbreviations that a note defines, after Schwartz and Hearst (2003)."""

import re

from ontolink.records import Span

LONGEST_SHORT_FORM = 11
"""Characters, with a plural "s"."""

# A bracket with no letter, such as a citation, defines nothing.
_BRACKETS = (
    re.compile(r"\((?=[^()A-Za-z]{0,89}[A-Za-z])([^()]{2,90})\)"),
    re.compile(r"\[(?=[^\[\]A-Za-z]{0,89}[A-Za-z])([^\[\]]{2,90})\]"),
)
_SHORT = re.compile(rf"(?=[^A-Z]*[A-Z])[^\W_](?:[\w/&+-]{{0,{LONGEST_SHORT_FORM - 3}}}[^\W_])")
_SHORT_BEFORE = re.compile(r"(?<![\w/-])([\w/-]{2,10})\s{0,2}\Z")
_LAST_CLAUSE_END = re.compile(r".*(?:[()\[\];:]|\.\s|\n\s*\n)", re.DOTALL)
_WORD = re.compile(r"[^\W_]+")
_ROMAN = re.compile(r"[IVX]+(?:-?\d+)?")


def defined_in(text: str) -> dict[str, tuple[str, Span]]:
    """Each short form with its long form and the span of that, from "long form (LF)" and "LF (long form)".

    The first definition holds. A short form is listed with and without a plural "s".
    """
    defined: dict[str, tuple[str, Span]] = {}
    if "(" not in text and "[" not in text:
        return defined
    brackets = [match for pattern in _BRACKETS for match in pattern.finditer(text)]
    for bracket in sorted(brackets, key=re.Match.start):
        inside = bracket[1].split(";")[0].split(", ")[0].strip()
        opening = bracket.start()
        if _is_short(inside):
            short = inside
            span = None if short in defined else _long_form_before(text, opening, short)
        elif " " in inside or inside.islower():
            lead = text[max(opening - 12, 0) : opening]
            before = None if lead.islower() else _SHORT_BEFORE.search(text, opening - len(lead), opening)
            if not before or not _is_short(short := before[1]) or short in defined:
                continue
            start = text.index(inside, opening)
            whole = _long_form_start(inside, short) == 0 and len(inside.split()) <= _most_words(short)
            span = (start, start + len(inside)) if whole else None
        else:
            continue
        if span:
            long = " ".join(text[span[0] : span[1]].split())
            if len(long) > len(short) and short not in _WORD.findall(long):
                defined[short] = (long, span)
    for short, definition in list(defined.items()):
        if short[-1].isupper():
            defined.setdefault(short + "s", definition)
        elif _is_plural(short):
            defined.setdefault(short[:-1], definition)
    return defined


def _is_short(word: str) -> bool:
    return bool(_SHORT.fullmatch(word)) and not (len(word) > 4 and word[1:].islower()) and not _ROMAN.fullmatch(word)


def _is_plural(short: str) -> bool:
    return len(short) > 2 and short[-1] == "s" and short[-2].isupper()


def _most_words(short: str) -> int:
    return min(len(short) + 5, 2 * len(short))


def _long_form_before(text: str, opening: int, short: str) -> Span | None:
    reach = max(opening - 150, 0)
    clause = text[last.end() if (last := _LAST_CLAUSE_END.match(text, reach, opening)) else reach : opening]
    end = opening - len(clause) + len(clause.rstrip())
    clause = clause.strip()
    start = _long_form_start(clause, short)
    if start is None or len(clause[start:].split()) > _most_words(short):
        words = list(_WORD.finditer(clause))[-len(short) :]  # initials in another order: "myotonic dystrophy (DM)"
        if sorted(word[0][0].upper() for word in words) != sorted(short) or min(len(word[0]) for word in words) < 4:
            return None
        start = words[0].start()
    return end - len(clause) + start, end


def _long_form_start(words: str, short: str) -> int | None:
    """Where the shortest ending of `words` starts that holds the short form's letters in order, the first at the
    start of a word. Where the letters are the initials of the last words, those words are taken."""
    letters = [letter for letter in (short[:-1] if _is_plural(short) else short).lower() if letter.isalnum()]
    lowered = words.replace("İ", "I").lower()
    starts = [word.start() for word in _WORD.finditer(lowered, max(len(lowered) - 16 * len(letters), 0))]
    if [lowered[start] for start in starts[-len(letters) :]] == letters:
        return starts[-len(letters)]
    position = len(lowered)
    for letter in reversed(letters[1:]):
        position = lowered.rfind(letter, 0, position)
        if position < 0:
            return None
    return next((start for start in reversed(starts) if start < position and lowered[start] == letters[0]), None)
