import itertools
import json
import subprocess
import sys

import pytest

from ontolink import Linker, Mention, Note
from ontolink.errors import InputError, OntologyError
from ontolink.records import MAX_NOTE_CHARS
from ontolink.text.alignment import MOST_WORDS
from tests.marked import labels


def with_spans(text, *spans):
    return Note("n", text, tuple(Mention(None, spans=pieces) for pieces in spans))


def test_a_mention_has_its_place_status_and_runners_up(toy_linker):
    head, seizure = toy_linker.link("😀 Small head. No seizures.")
    assert (head.concept_id, head.spans, head.text) == ("TOY:0000013", ((2, 12),), "Small head")
    assert (head.status, head.subject, head.decided_by) == ("present", "patient", "scorer")
    assert (head.candidates[0].concept_id, head.candidates[0].score) == (head.concept_id, head.score)
    assert (seizure.label, seizure.status, seizure.cue) == ("Seizure", "absent", (14, 16))


@pytest.mark.parametrize("text", ["", " \r\n\t", "...", "of the and", "\x00", "\ud800", "The bus was late."], ids=ascii)
def test_a_note_without_findings_has_no_mentions(toy_linker, text):
    assert toy_linker.link(text) == []
    assert toy_linker.link_batch([Note("", text)], given_spans=True) == [[]]


def test_no_notes_give_no_results(toy_linker):
    assert toy_linker.link_batch([]) == list(toy_linker.link_many([])) == []


def test_a_finding_never_runs_from_one_note_into_the_next(toy_linker):
    assert "Microcephaly" not in labels(
        itertools.chain(*toy_linker.link_batch([Note("", "It is small"), Note("", "head")]))
    )


def test_link_many_is_lazy(toy_linker):
    endless = itertools.cycle(["Fever.", "Ataxia."])
    assert list(map(labels, itertools.islice(toy_linker.link_many(endless), 3))) == [["Fever"], ["Ataxia"], ["Fever"]]


def test_offsets_hold_to_the_end_of_a_long_note(toy_linker):
    line = "The café was shut 😀.\r\nShe has ataxia. "
    mentions = toy_linker.link(line * 8000)
    start = line.index("ataxia")
    assert [m.spans for m in mentions] == [((at, at + 6),) for at in range(start, 8000 * len(line), len(line))]


@pytest.mark.parametrize("unit", ["a", "wide ", "wide, ", "A: ", "(", "-\n", "e\u0301", "ALL (", "ﷺ"], ids=ascii)
def test_a_note_of_one_repeated_thing_is_linked(toy_index, unit):
    linker = Linker(toy_index, "none", any_language=True)
    assert labels(linker.link(unit * 5000 + ".\n\nShe has ataxia."))[-1] == "Ataxia"


def test_a_note_past_the_limit_is_refused_without_its_text(toy_linker):
    with pytest.raises(InputError, match=f"'big'.*{MAX_NOTE_CHARS:,}") as error:
        toy_linker.link_batch([Note("big", "Quentin " * (MAX_NOTE_CHARS // 8 + 1))])
    assert "Quentin" not in str(error.value)


@pytest.mark.parametrize("text", [None, b"fever", 3.5, ["fever"]])
def test_what_is_not_text_is_refused(toy_linker, text):
    with pytest.raises(InputError, match="must be str"):
        toy_linker.link(text)
    with pytest.raises(InputError, match="must be str"):
        list(toy_linker.link_many([text]))


def test_the_wrong_kind_of_batch_is_refused(toy_linker):
    with pytest.raises(InputError, match="several notes"):
        list(toy_linker.link_many("Fever."))
    with pytest.raises(InputError, match="Note"):
        toy_linker.link_batch(["Fever."])


@pytest.mark.parametrize(
    "options",
    [
        {"k": 0},
        {"k": 20},
        {"threshold": 1.5},
        {"threshold": float("nan")},
        {"ask": "all"},
        {"extract": True},
        {"spelling": "x"},
    ],
    ids=str,
)
def test_impossible_settings_are_refused(toy_index, options):
    with pytest.raises(InputError):
        Linker(toy_index, "none", **options)


def test_a_missing_index_is_named(tmp_path):
    with pytest.raises(OntologyError, match="nowhere"):
        Linker(tmp_path / "nowhere")


def test_a_higher_threshold_only_drops_mentions(toy_index):
    text = "Smallish head, wide nose, shaking, iron deficiency anemia and a cleft."
    everything = Linker(toy_index, "none", threshold=0.01).link(text)
    assert (
        Linker(toy_index, "none", threshold=0.6).link(text) == [m for m in everything if m.score >= 0.6] != everything
    )


def test_given_spans_may_overlap_repeat_break_or_match_nothing(toy_linker):
    text = "Wide and narrow mouth; no fever."
    note = with_spans(text, ((26, 31),), ((0, 4), (16, 21)), ((9, 21),), ((26, 31),), ((21, 23),), ((3, 3),), ())
    (found,) = toy_linker.link_batch([note], given_spans=True)
    assert labels(found) == ["Fever", "Wide mouth", "Narrow mouth", "Fever", None, None, None]
    assert found[0].status == "absent"


def test_a_given_span_may_be_a_whole_page(toy_linker):
    text = "small head " * 10 * MOST_WORDS
    ((found,),) = toy_linker.link_batch([with_spans(text, ((0, len(text)),))], given_spans=True)
    assert found.text == text


@pytest.mark.parametrize("span", [(-1, 3), (4, 2), (0, 7), (0.5, 3), ("0", "3")])
def test_a_given_span_that_is_not_in_the_note_is_refused(toy_linker, span):
    with pytest.raises(InputError, match="span"):
        toy_linker.link_batch([with_spans("Fever.", (span,))], given_spans=True)


def test_describe_is_json_and_tells_settings_apart(toy_linker, toy_index):
    described = json.loads(json.dumps(toy_linker.describe()))
    assert described["index_fingerprint"] == toy_linker.index.manifest["fingerprint"]
    assert (described["model"], described["model_weight"]) == (None, None)
    assert Linker(toy_index, "none", nested=True).describe() != toy_linker.describe()


def test_linking_with_defaults_contacts_nothing(hpo_index, no_network):
    with Linker() as linker:
        assert labels(linker.link("She has ataxia.")) == ["Ataxia"]


def test_another_process_gives_the_same_without_heavy_imports(toy_index, monkeypatch):
    text = "Short, wide nasal bridge, siezures and a smallish head."
    code = (
        "import sys; from ontolink import Linker; print(Linker(sys.argv[1], fast=True).link(sys.argv[2]));"
        "assert not {'torch', 'pandas', 'transformers'} & set(sys.modules)"
    )
    monkeypatch.setenv("PYTHONHASHSEED", "7")
    output = subprocess.check_output([sys.executable, "-c", code, toy_index, text], text=True)
    assert output.strip() == str(Linker(toy_index, fast=True).link(text))
