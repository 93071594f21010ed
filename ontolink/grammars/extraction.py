"""The grammar of a list of phrases in a passage's own words, and the check of an answer to it."""

import re
from collections.abc import Sequence

from ontolink.grammars.trie import trie_pattern

SEPARATOR = "; "
END = "."
NOTHING = "none"

WORD = re.compile(r"[\w\u0300-\u036f]+(?:['’/-][\w\u0300-\u036f]+)*")


def extraction_pattern(words: Sequence[str]) -> str:
    """A regular expression for answers such as "short neck; low-set ears." in these words, or "none.".

    The words may come in any order, which keeps the automaton as small as the passage; `read_phrases` checks the
    order. The closing full stop keeps any complete answer from beginning another, which outlines-core needs.
    """
    from outlines.types.dsl import Regex, either, to_regex, zero_or_more

    word = Regex(trie_pattern([*words, *(word.lower() for word in words)]))
    return to_regex(either(word + zero_or_more(either(" ", SEPARATOR) + word), NOTHING) + END)


def read_phrases(words: Sequence[str], answer: str) -> list[tuple[int, int]]:
    """The ranges of `words` that the answer's complete phrases repeat, in order. Other phrases are dropped."""
    *phrases, last = answer.split(SEPARATOR)
    if last.endswith(END) and answer != NOTHING + END:
        phrases.append(last.removesuffix(END))
    lowered = [word.lower() for word in words]
    found = set()
    for phrase in {tuple(phrase.lower().split()) for phrase in phrases} - {()}:
        for start in range(len(words)):
            if tuple(lowered[start : start + len(phrase)]) == phrase:
                found.add((start, start + len(phrase)))
    return sorted(found)
