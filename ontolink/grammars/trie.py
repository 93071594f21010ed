"""Compact regular expressions over lists of words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby


def trie_pattern(words: Iterable[str]) -> str:
    """A regular expression that matches exactly these words, of which there is at least one."""
    return _branches(sorted(set(words)))


def either(patterns: Sequence[str]) -> str:
    """A regular expression that matches what any of these does."""
    return patterns[0] if len(patterns) == 1 else f"({'|'.join(patterns)})"


def _branches(words: Sequence[str]) -> str:
    if len(words) == 1:
        return re.escape(words[0])
    if not words[0]:
        return f"({_branches(words[1:])})?"
    heads_by_tail: dict[str, list[str]] = defaultdict(list)
    for head, group in groupby(words, key=lambda word: word[0]):
        heads_by_tail[_branches([word[1:] for word in group])].append(re.escape(head))
    return either(
        [(heads[0] if len(heads) == 1 else f"[{''.join(heads)}]") + tail for tail, heads in heads_by_tail.items()]
    )
