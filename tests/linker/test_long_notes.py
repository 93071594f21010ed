import pytest

from ontolink import Linker, Note
from ontolink.text import tokens

FINDINGS = "Short nose. No seizures. She has macrocephaly. "


def found(mentions):
    return [(mention.concept_id, mention.spans, mention.status) for mention in mentions]


@pytest.mark.parametrize("settings", [{"fast": True}, {"model": "none"}, {"model": "none", "nested": True}])
def test_a_note_that_is_scored_in_stretches_keeps_its_mentions(toy_index, monkeypatch, settings):
    linker, text = Linker(toy_index, **settings), FINDINGS * 30
    whole = linker.link(text)
    monkeypatch.setattr(tokens, "LONGEST_STRETCH", 16)
    in_stretches = linker.link(text)
    assert len(whole) >= 90
    assert found(in_stretches) == found(whole)
    notes = [Note("before", "Seizures and a short nose."), Note("long", text), Note("after", FINDINGS)]
    assert linker.link_batch(notes) == [linker.link(note.text) for note in notes]


def test_a_sentence_longer_than_a_stretch_is_cut_without_loss(toy_index, monkeypatch):
    monkeypatch.setattr(tokens, "LONGEST_STRETCH", 16)
    mentions = Linker(toy_index, fast=True).link("seizures, " * 100)
    assert [mention.spans for mention in mentions] == [((at, at + 8),) for at in range(0, 1000, 10)]


def test_the_fast_setting_finds_split_headed_and_misspelt_mentions(toy_index):
    text = "Low-set, posteriorly rotated ears. MOUTH: wide. Macrocefaly (mild), no seizures."
    usual = Linker(toy_index, "none").link(text)
    assert len(usual) >= 4
    assert found(Linker(toy_index, fast=True).link(text)) == found(usual)
