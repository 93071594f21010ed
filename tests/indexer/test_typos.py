import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA, DamerauLevenshtein

from ontolink.indexer.typos import garble, misspell


@settings(derandomize=True)
@given(st.text("abcxyzé1", max_size=24), st.integers())
def test_a_misspelling_is_seeded_and_near_its_word(word, seed):
    typo = misspell(word, random.Random(seed))
    assert typo == misspell(word, random.Random(seed))
    assert DamerauLevenshtein.distance(word, typo) in ((1, 2) if len(word) >= 3 else (0,))


def test_the_errors_follow_the_mix():
    rng = random.Random(0)
    typos = [misspell("abnormality", rng) for _ in range(3000)]
    assert sum(OSA.distance("abnormality", typo) == 1 for typo in typos) / 3000 == pytest.approx(0.72, abs=0.04)
    assert {"abbnormality", "abnrmality", "annormality", "anbormality"} <= set(typos)


@pytest.mark.parametrize(("word", "most"), [("seizure", 1), ("microcephaly", 3), ("hyperparathyroidism", 4)])
def test_longer_words_are_garbled_more(word, most):
    rng = random.Random(0)
    assert max(DamerauLevenshtein.distance(word, garble(word, rng)) for _ in range(100)) == most
