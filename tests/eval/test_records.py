from base64 import b64decode, b64encode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink.errors import StoreError
from ontolink.eval.baselines import Answer, Outcome
from ontolink.eval.experiments.records import free_answers, raw_answer
from ontolink.eval.experiments.sealing import MARK, SealedCache, seal, unseal
from ontolink.eval.ids import IdReader
from ontolink.records import Note
from ontolink.store import Store


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(), st.text())
def test_a_sealed_answer_comes_back_whole(answer, secret):
    assert unseal(seal(answer, secret), secret) == answer


def test_equal_answers_are_sealed_differently():
    assert seal("Ada Quill", "note") != seal("Ada Quill", "note")


def test_an_id_that_may_be_from_the_note_is_stored_only_with_the_text(tree):
    note = Note("n", "Bed 731, born 1980-02-03.")
    outcome = Outcome([note], [Answer("n", "note", "Bed 731", True, ("X:731", "1980-02-03", "X:555"))])
    (sealed,), (plain,) = (free_answers(outcome, IdReader(tree), keep_text) for keep_text in (False, True))
    assert [row.get("id") for row in sealed.details["ids"]] == [None, None, "X:555"]
    assert [row["id"] for row in plain.details["ids"]] == ["X:731", "1980-02-03", "X:555"]
    assert sealed.answer != plain.answer == raw_answer(sealed, note.text) == "Bed 731"


def test_a_changed_answer_or_another_text_is_refused():
    sealed = seal("Ada Quill", "note")
    data = b64decode(sealed.removeprefix(MARK))
    changed = [data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :] for at in range(len(data))]
    for value, secret in [
        (sealed, "other"),
        (MARK, "note"),
        *((MARK + b64encode(one).decode(), "note") for one in changed),
    ]:
        with pytest.raises(StoreError):
            unseal(value, secret)


def test_an_answer_that_the_first_release_cached_is_found(tmp_path):
    answers = Store(tmp_path / "store.duckdb").answers
    answers.put_many(
        {"d6eefd425dd36395458b8af78a465532e9622ce8dbf8748c13fe69772f388eaa": "sealed1:qkD+0CdsOfiCuls62okS+UaGj/m9dP+y"}
    )
    assert SealedCache(answers).get_many(["key", "other"]) == {"key": "Fits ✓"}
