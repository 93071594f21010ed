import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from outlines_core import Guide, Index, Vocabulary

from ontolink.grammars.extraction import WORD, extraction_pattern, read_phrases

WORDS = WORD.findall("Low-set ears, a short neck and short toes")
BYTES = Vocabulary(256, {bytes([byte]): [byte] for byte in range(256)})


@pytest.mark.parametrize(
    ("answer", "admitted"),
    [
        ("low-set ears; short neck.", True),
        ("Low-set ears.", True),
        ("none.", True),
        ("long neck.", False),
        ("short nec.", False),
        ("HP:0000470.", False),
        ("short neck", False),
        (".", False),
    ],
)
def test_only_the_passages_words_are_admitted(answer, admitted):
    assert bool(re.fullmatch(extraction_pattern(WORDS), answer)) == admitted


@pytest.mark.parametrize(
    ("answer", "ranges"),
    [
        ("short neck; low-set ears.", [(0, 2), (3, 5)]),
        ("short; short.", [(3, 4), (6, 7)]),
        ("neck short.", []),
        ("short neck; short", [(3, 5)]),
        ("none.", []),
        ("", []),
    ],
)
def test_only_complete_phrases_in_the_passages_order_are_read(answer, ranges):
    assert read_phrases(WORDS, answer) == ranges


@settings(derandomize=True, deadline=None)
@given(st.text("abAé中İ_1'’/-( ", max_size=24).map(WORD.findall).filter(bool), st.data())
def test_outlines_lets_a_model_write_any_run_of_the_words(words, data):
    start = data.draw(st.integers(0, len(words) - 1))
    end = data.draw(st.integers(start + 1, len(words)))
    answer = " ".join(words[start:end]) + "."
    guide = Guide(Index(extraction_pattern(words), BYTES))
    for byte in answer.encode():
        guide.advance(byte)
    assert guide.is_finished()
    assert (start, end) in read_phrases(words, answer)
