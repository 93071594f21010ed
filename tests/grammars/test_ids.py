import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from outlines_core import Guide, Index, Vocabulary

from ontolink.grammars.ids import (
    SctidParts,
    every_id_pattern,
    is_sctid,
    shape_pattern,
    split_curie,
    split_sctid,
    verhoeff_digit,
    verhoeff_valid,
)

ALPHABET = "012:.-]^\n"
IDS = st.text(ALPHABET.strip(), min_size=1, max_size=4)


@pytest.mark.parametrize("digits", ["2363", "116680003", "404684003", "900000000000013009", "11000001102"])
def test_published_identifiers_pass_the_verhoeff_check(digits):
    assert verhoeff_valid(digits)
    assert verhoeff_digit(digits[:-1]) == digits[-1]


@settings(derandomize=True)
@given(st.text("0123456789", min_size=2, max_size=17), st.data())
def test_verhoeff_catches_any_changed_digit_and_any_swap_of_neighbours(body, data):
    good = body + verhoeff_digit(body)
    at = data.draw(st.integers(0, len(good) - 2))
    changed = good[:at] + data.draw(st.sampled_from("0123456789")) + good[at + 1 :]
    swapped = good[:at] + good[at + 1] + good[at] + good[at + 2 :]
    assert verhoeff_valid(changed) == (changed == good)
    assert verhoeff_valid(swapped) == (swapped == good)


def test_an_sctid_splits_into_its_fields():
    assert split_sctid("116680003") == SctidParts("116680", None, "00", "3")
    assert split_sctid("11000001102") == SctidParts("1", "1000001", "10", "2")
    assert is_sctid("900000000000013009")
    assert is_sctid("12301" + verhoeff_digit("12301"), "description")


@pytest.mark.parametrize(
    "text", ["", "12345", "0116680003", "116680004", "1" * 19, "١١٦٦٨٠٠٠٣", "12301" + verhoeff_digit("12301"), "123104"]
)
def test_other_strings_are_not_concept_sctids(text):
    assert not is_sctid(text)


def test_a_curie_splits_into_prefix_and_local_part():
    assert split_curie("HP:0001250") == ("HP", "0001250")
    assert split_curie("ICD10:G40.9") == ("ICD10", "G40.9")
    assert [split_curie(text) for text in ("HP:", "0001250", "HP: 1", "HP:1\n")] == [None] * 4


def test_the_shape_of_ids_admits_lookalikes_only():
    assert shape_pattern(["HP:0001250", "HP:0000118"]) == "HP:[0-9]{7}"
    assert shape_pattern(["116680003", "11000001102"]) == "[0-9]{9,11}"
    assert re.fullmatch(shape_pattern(["MESH:D000001", "OMIM:100100"]), "MESH:D999999")


def admitted(index, text):
    guide, tokens = Guide(index), [ALPHABET.index(char) for char in text]
    return guide.accepts_tokens(tokens) and [guide.advance(token) for token in tokens] and guide.is_finished()


@settings(derandomize=True, deadline=None)
@given(st.sets(IDS, min_size=1, max_size=30), st.sets(IDS, max_size=30))
def test_the_pattern_over_every_id_admits_those_and_no_other_in_python_and_in_outlines(ids, others):
    pattern = every_id_pattern(ids)
    index = Index(pattern, Vocabulary(len(ALPHABET), {char: [token] for token, char in enumerate(ALPHABET)}))
    for text in ids | others | {text[:-1] for text in ids if len(text) > 1}:
        answer = text + "\n" * any(other != text and other.startswith(text) for other in ids)
        assert bool(re.fullmatch(pattern, answer)) == bool(admitted(index, answer)) == (text in ids)


def test_the_pattern_over_every_id_is_compact():
    assert len(every_id_pattern(f"HP:{number:07}" for number in range(10_000))) < 100
