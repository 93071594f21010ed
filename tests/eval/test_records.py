from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink.eval.baselines import Answer, Outcome
from ontolink.eval.experiments.records import free_answers, raw_answer
from ontolink.eval.experiments.sealing import seal, unseal
from ontolink.eval.ids import IdReader
from ontolink.records import Note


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
