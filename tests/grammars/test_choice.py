import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from outlines.types.dsl import to_regex

from ontolink.errors import InputError, ModelError
from ontolink.grammars.choice import choice_grammar, letters, read_pick, read_probabilities
from ontolink.llm.prompts import REASONS, YES_OR_NO


def logs(**probabilities):
    return [(token.replace("_", " "), math.log(p)) for token, p in probabilities.items()]


def test_the_grammar_has_a_letter_for_each_option_and_one_for_none():
    assert choice_grammar(letters(2)).items == ["A", "B", "C"]
    assert len(choice_grammar(letters(19)).items) == 20
    with pytest.raises(InputError):
        letters(20)


@settings(derandomize=True)
@given(st.integers(0, 19), st.text("ABFTUa.1 ", max_size=2))
def test_the_check_accepts_what_the_grammar_admits_and_no_more(options, answer):
    if re.fullmatch(to_regex(choice_grammar(letters(options))), answer.strip()):
        assert read_pick(letters(options), answer) == ord(answer.strip()) - ord("A") <= options
    else:
        with pytest.raises(ModelError):
            read_pick(letters(options), answer)


@pytest.mark.parametrize(
    ("logprobs", "expected"),
    [
        (logs(A=0.5, B=0.3, C=0.2), (0.5, 0.3, 0.2)),
        (logs(A=0.25, _A=0.25, B=0.3, C=0.2), (0.5, 0.3, 0.2)),
        (logs(The=0.8, A=0.1, B=0.06, C=0.04), (0.5, 0.3, 0.2)),
        (logs(A=0.8), (0.8, 0.1, 0.1)),
        (logs(The=0.3, A=0.08, It=0.01), (0.8, 0.1, 0.1)),
        ([("A", 0.0), ("B", -9999.0), ("C", -math.inf)], (1, 0, 0)),
    ],
)
def test_probabilities_are_over_the_options_alone(logprobs, expected):
    assert read_probabilities(letters(2), "A", logprobs) == pytest.approx(expected)


@pytest.mark.parametrize("logprobs", [[], logs(B=1), [("A", math.nan)], [("A", -math.inf)]])
def test_an_answer_without_a_probability_is_refused(logprobs):
    with pytest.raises(ModelError):
        read_probabilities(letters(2), "A", logprobs)


@pytest.mark.parametrize("words", [YES_OR_NO, REASONS])
def test_a_first_token_decides_among_the_words_of_a_question(words):
    for at, word in enumerate(words):
        assert {read_pick(words, word[:length]) for length in range(1, len(word) + 1)} == {at}
    for answer in ("", " ", f"{words[0]}s", words[0].lower(), words[0][1:]):
        with pytest.raises(ModelError):
            read_pick(words, answer)


def test_tokens_that_begin_one_word_are_added_up():
    assert read_probabilities(YES_OR_NO, "Y", logs(Y=0.4, Yes=0.3, No=0.2, N=0.1)) == pytest.approx((0.7, 0.3))
