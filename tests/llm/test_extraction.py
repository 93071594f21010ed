import re

from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink.llm import open_model
from ontolink.llm.extraction import MAX_PASSAGE_CHARS, propose_spans
from tests.fake_server import FakeServer


def proposed(text, findings):
    """The phrases proposed by a model that knows these findings, and the requests that it took."""

    def write(prompt, pattern):
        passage = prompt.partition("Text:")[2]
        return "; ".join([each for each in findings if each in passage.lower().replace(",", "")] or ["none"]) + "."

    with FakeServer(write=write) as server:
        model = open_model(server.url)
        server.requests.clear()
        return [text[start:end] for start, end in propose_spans(model, text)], server.requests


def test_each_sentence_is_asked_about_and_its_phrases_are_found_in_the_note():
    text = "😀 Short, wide nose and low-set\r\nears. Walks 2.5 km.\n\nLow-set ears again"
    phrases, requests = proposed(text, ["short wide nose", "low-set ears"])
    assert phrases == ["Short, wide nose", "low-set\r\nears", "Low-set ears"]
    assert len(requests) == 3


def test_a_phrase_is_found_wherever_a_long_sentence_is_cut():
    phrases, requests = proposed("a very long webbed neck and " * 100 + "x" * 5000, ["very long webbed neck"])
    assert len(phrases) == 100
    assert max(len(body["messages"][0]["content"]) for _, _, body in requests) < 2 * MAX_PASSAGE_CHARS


def test_a_note_without_words_asks_nothing():
    assert proposed(" ... \n", []) == ([], [])


class Rambler:
    """Answers anything at all, as a server might when it is cut off."""

    def __init__(self, answer):
        self.answer = answer

    def generate(self, prompts, **_):
        return [self.answer] * len(prompts)


@settings(derandomize=True)
@given(st.text("abİ -.\n", max_size=30), st.text("abİ -.;", max_size=12))
def test_any_answer_gives_spans_that_the_answer_spelt_out(text, answer):
    for start, end in propose_spans(Rambler(answer), text):
        assert 0 <= start < end <= len(text)
        assert all(word.lower() in answer.lower() for word in re.findall(r"\w+", text[start:end]))
