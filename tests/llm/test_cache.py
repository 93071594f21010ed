from itertools import count

import pytest

from ontolink.errors import ModelError
from ontolink.llm import Claim, Question, cache, open_model
from ontolink.llm.cache import CachedModel
from tests.fake_server import FakeServer, random_option, random_reading

QUESTIONS = [Question(f"sign {n}", "Quillfeather is unwell.", ("Fever", "Rash")) for n in range(6)]


class Memory(dict):
    def get_many(self, keys):
        return {key: self[key] for key in keys if key in self}

    put_many = dict.update


@pytest.fixture
def server():
    numbers = count()
    with FakeServer(random_option, write=lambda prompt, pattern: f"{prompt} {next(numbers)}") as server:
        yield server


def test_only_new_questions_are_asked_and_no_text_is_kept(server):
    model, memory = open_model(server.url), Memory()
    first = CachedModel(model, memory).choose(QUESTIONS[:4])
    second = CachedModel(model, memory).choose(QUESTIONS * 2)
    assert len(server.questions) == 6
    assert second[:4] == first
    assert second == model.choose(QUESTIONS * 2)
    assert "Quillfeather" not in repr(memory)


def test_only_new_claims_are_asked_and_no_text_is_kept(server):
    server.reads, model, memory = random_reading, open_model(server.url), Memory()
    claims = [Claim(heading, "Quillfeather has ", "a rash", "", "Rash") for heading in "abcdef"]
    CachedModel(model, memory).judge(claims[:4])
    votes = CachedModel(model, memory).judge(claims * 2)
    assert len(server.claims) == 6
    assert votes == model.judge(claims * 2)
    assert "Quillfeather" not in repr(memory)


def test_another_model_is_not_served_the_first_ones_answers(server):
    memory = Memory()
    CachedModel(open_model(server.url), memory).choose(QUESTIONS)
    with FakeServer() as other:
        CachedModel(open_model(other.url), memory).choose(QUESTIONS)
    assert len(other.questions) == 6


def test_answers_from_before_a_failure_are_kept(server, monkeypatch):
    monkeypatch.setattr(cache, "CHOICES_PER_SAVE", 2)
    model = CachedModel(open_model(server.url), Memory())
    server.fault = lambda path, body: (400, {}) if len(server.questions) == 4 else None
    with pytest.raises(ModelError):
        model.choose(QUESTIONS)
    server.fault = None
    model.choose(QUESTIONS)
    assert len(server.questions) == 6


def test_texts_are_kept_by_every_setting_and_repeats_stay_separate_samples(server):
    model, settings = CachedModel(open_model(server.url), Memory()), {"max_tokens": 5, "temperature": 1}
    first = model.generate(["a", "b", "a"], **settings)
    assert [text[0] for text in set(first)].count("a") == 2
    assert model.generate(["b", "a", "a"], **settings) == [first[1], first[0], first[2]]
    for change in ({"max_tokens": 6}, {"temperature": 0.5}, {"seed": 1}, {"patterns": ["b .*"]}):
        assert model.generate(["b"], **settings | change) != [first[1]]


def test_written_text_can_be_left_out_of_the_cache(server):
    memory = Memory()
    assert CachedModel(open_model(server.url), memory, keep_text=False).generate(["a"], max_tokens=5) == ["a 0"]
    assert memory == {}
