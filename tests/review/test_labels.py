"""The labels file, through the requests that the page makes."""

import json
import random
import zipfile
from contextlib import contextmanager
from io import BytesIO

import pytest

from ontolink import Mention, Note
from ontolink.errors import InputError, ModelError
from ontolink.formats import read_gold
from ontolink.review.labels import LabelsFile
from tests.serving import client_of
from tests.systems import is_private

PTOSIS, ATAXIA, TREMOR = "TOY:0000023", "TOY:0000006", "TOY:0000007"
NOTES = [
    Note("a", "Ptosis. No seizures. Scoliosis. He wobbles.", patient_id="p1", date="2024-01-05"),
    Note("b", "Cleft palate.", patient_id="p2"),
    Note("c", "Febrile seizures.", patient_id="p1", date="2024-06-01"),
]


class Tab:
    def __init__(self, client):
        self.client = client

    def ask(self, path, **body):
        return self.client.post(f"/api/{path}", json=body)

    def findings(self, note):
        return {each["label"]: each for each in self.ask("note", note=note).json()["findings"]}

    def change(self, note, finding, reviewed=None, **values):
        after = {**finding["decision"], "state": "accepted", **values}
        change = {"id": finding["id"], "before": finding["decision"], "after": after}
        return self.ask("change", note=note, changes=[change], reviewed=reviewed)

    def finish(self, note):
        for finding in self.findings(note).values():
            if finding["decision"]["state"] == "open":
                self.change(note, finding)
        return self.ask("change", note=note, changes=[], reviewed=True).raise_for_status()


@pytest.fixture
def tab(review):
    @contextmanager
    def opened(notes=NOTES, **options):
        with review(notes, **options) as url, client_of(url) as client:
            yield Tab(client)

    return opened


def lines(labels):
    return {record["id"]: record for record in map(json.loads, labels.read_bytes().splitlines())}


def test_only_finished_notes_are_gold(tab, labels):
    with tab() as page:
        assert not labels.exists()
        page.findings("c")
        findings = page.findings("a")
        page.change("a", findings["Scoliosis"], state="rejected")
        page.change("a", findings["Seizure"], status="uncertain", subject="family")
        assert {id: line["reviewed"] for id, line in lines(labels).items()} == {"a": False, "c": False}
        with pytest.raises(InputError, match="review is finished"):
            read_gold(labels)
        assert page.ask("change", note="a", changes=[], reviewed=True).status_code == 409
        page.finish("a")
    with pytest.warns(UserWarning, match="left out 1 of 2 notes"):
        [note] = read_gold(labels)
    assert (note.text, note.patient_id, note.date) == (NOTES[0].text, "p1", "2024-01-05")
    assert [(m.label, m.status, m.subject, m.cue, m.decided_by) for m in note.mentions] == [
        ("Ptosis", "present", "patient", None, "reviewer"),
        ("Seizure", "uncertain", "family", None, "reviewer"),
    ]
    assert is_private(labels)


def test_any_changes_come_back_after_a_restart_and_can_be_undone(tab, labels):
    draw, made = random.Random(0), []
    choices = {
        "state": ["accepted", "rejected"],
        "concept_id": [PTOSIS, ATAXIA],
        "status": ["present", "absent", "hypothetical"],
        "subject": ["patient", "other"],
        "onset": [None, "P2Y6M", "neonatal"],
        "side": [None, "left"],
        "past": [True, False],
    }
    with tab(NOTES[:1]) as page:
        first = page.ask("note", note="a").json()["findings"]
        decisions = {each["id"]: each["decision"] for each in first}
        for _ in range(25):
            id = draw.choice([*decisions, "added"])
            before = decisions.get(id)
            after = {**(before or {**first[0]["decision"], "spans": [[35, 42]]})}
            decisions[id] = after = after | {name: draw.choice(values) for name, values in choices.items()}
            page.ask("change", note="a", changes=[{"id": id, "before": before, "after": after}]).raise_for_status()
            made.append({"id": id, "before": after, "after": before})
        last = page.ask("note", note="a").json()
    with tab([]) as page:
        again = page.ask("note", note="a").json()
        assert (again["findings"], again["terms"]) == (last["findings"], last["terms"])
        page.ask("change", note="a", changes=made[::-1]).raise_for_status()
        assert page.ask("note", note="a").json()["findings"] == first


def test_two_tabs_keep_each_others_changes(tab, labels):
    with tab() as page:
        stale = page.findings("a")
        assert page.change("a", stale["Ptosis"], state="rejected").status_code == 200
        assert page.change("a", stale["Ptosis"], state="rejected").status_code == 200
        assert page.change("a", stale["Scoliosis"], status="absent").status_code == 200
        assert page.change("a", stale["Ptosis"], status="absent").status_code == 409
    assert [each["label"] for each in lines(labels)["a"]["rejected"]] == ["Ptosis"]
    assert [each["status"] for each in lines(labels)["a"]["mentions"]] == ["absent", "absent"]


@pytest.mark.parametrize(
    "values",
    [
        {"concept_id": "TOY:9999999"},
        {"concept_id": "TOY:0000901"},
        {"spans": [[3, 999]]},
        {"spans": []},
        {"onset": "x"},
    ],
)
def test_impossible_values_are_refused(tab, labels, values):
    with tab() as page:
        assert page.change("a", page.findings("a")["Ptosis"], **values).status_code == 422
    assert not labels.exists()


def test_a_change_that_cannot_be_saved_is_not_made(tab, labels, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    with tab(NOTES[:1]) as page:
        findings = page.findings("a")
        page.change("a", findings["Ptosis"])
        saved = labels.read_bytes()
        with monkeypatch.context() as patch:
            patch.setattr("os.fsync", full)
            assert "No space left" in page.change("a", findings["Scoliosis"]).json()["detail"]
        assert (labels.read_bytes(), page.findings("a")["Scoliosis"]) == (saved, findings["Scoliosis"])
        labels.write_bytes(saved + b"\n")
        assert "Another program" in page.change("a", findings["Scoliosis"]).json()["detail"]
        assert labels.read_bytes() == saved + b"\n"


def test_changed_texts_repeated_ids_and_notes_not_given_lose_nothing(tab, labels):
    with tab(NOTES[:2]) as page:
        page.finish("a")
        page.finish("b")
    before = lines(labels)
    notes = [Note("a", "Tremor."), Note("a", "Ataxia.")]
    with pytest.warns(UserWarning, match="a~2"), tab(notes) as page:
        page.finish("a~2")
        page.finish("a~3")
    with tab(notes[::-1]) as page:
        assert [row["reviewed"] for row in page.ask("start").json()["rows"]] == [True] * 4
    assert before.items() <= lines(labels).items()
    found = {note.id: note.mentions[0].concept_id for note in read_gold(labels)}
    assert (found["a~2"], found["a~3"]) == (TREMOR, ATAXIA)


def test_given_mentions_get_todays_concept_and_keep_what_only_gold_has(tab, labels):
    given = Mention("TOY:0000901", also_ok=(TREMOR,), optional=True)
    with tab([Note("n", "Ptosis.", (given,))], keep_mentions=True) as page:
        assert list(page.findings("n")) == ["Ataxia"]
        page.finish("n")
    [[mention]] = (note.mentions for note in read_gold(labels))
    assert (mention.concept_id, mention.also_ok, mention.optional) == (ATAXIA, (TREMOR,), True)


def test_a_note_that_fails_is_tried_again_and_is_never_taken_as_empty(tab, toy_linker, monkeypatch):
    def down(*_):
        raise ModelError("The model cannot be reached.")

    monkeypatch.setattr(toy_linker, "link_batch", down)
    with tab() as page:
        assert page.ask("note", note="b").json()["row"]["error"] == "The model cannot be reached."
        assert page.ask("change", note="b", changes=[], reviewed=True).status_code == 422
        assert page.ask("download", note="b", scope="all", format="terms", with_open=True).status_code == 422
        monkeypatch.undo()
        assert list(page.findings("b")) == ["Cleft palate"]
        assert not any(row["error"] for row in page.ask("start").json()["rows"])


def test_downloads_hold_whole_patients(tab):
    with tab() as page:
        page.findings("c")
        page.finish("a")
        page.finish("b")

        def download(scope, format="phenopackets", with_open=True):
            return page.ask("download", note="a", scope=scope, format=format, with_open=with_open).raise_for_status()

        def features(packet):
            return {each["type"]["label"]: each.get("excluded", False) for each in packet["phenotypicFeatures"]}

        assert features(download("patient").json()) == {"Ptosis": False, "Scoliosis": False, "Febrile seizure": False}
        checked = download("patient", with_open=False).json()
        assert features(checked) == {"Ptosis": False, "Scoliosis": False, "Seizure": True}
        assert download("reviewed").json()["subject"]["id"] == "p2"
        assert zipfile.ZipFile(BytesIO(download("all").content)).namelist() == ["p1.json", "p2.json"]
        for offered in page.ask("start").json()["downloads"][1:]:
            assert "Cleft palate" in download("all", offered["format"]).text


def test_search_takes_unfinished_words_and_ids(tab):
    with tab() as page:
        for phrase, label in [
            ("nyst", "Nystagmus"),
            ("toy:0000006", "Ataxia"),
            ("HP:7", "Tremor"),
            ("0000004", "Seizure"),
        ]:
            assert page.ask("search", phrase=phrase).json()[0]["label"] == label
        assert page.ask("search", phrase="([*").json() == []
        assert page.ask("suggest", note="a", span=[11, 19]).json()["status"] == "absent"


def test_only_the_pages_own_files_need_no_token(review):
    with review(NOTES) as url, client_of(url, "wrong") as client:
        assert client.get("/").headers["content-security-policy"].startswith("default-src 'self'")
        assert client.post("/api/start").status_code == client.post("/api/note", json={"note": "a"}).status_code == 401


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ('{"id": "a", "text": "Ptosis.", "mentions": []}\n', "--keep-mentions"),
        ('{"id": "a", "text": "", "reviewed": true}\n{"id": "b", "te', "line 2: the line is damaged"),
        ('{"id": "a", "text": "", "reviewed": true}\n' * 2, "the same ID"),
        ('{"id": "a", "text": "", "reviewed": true, "mentions": [{"concept_id": "X:1"}]}', "--index"),
    ],
)
def test_a_labels_file_that_cannot_be_used_is_left_alone(run, toy_index, labels, content, advice):
    labels.write_text(content)
    status, _, message = run("review", "--labels", labels, "--index", toy_index, "--fast")
    assert (status, advice in message, labels.read_text()) == (1, True, content)


def test_the_command_says_what_is_wrong(run, labels):
    assert "nothing to review" in run("review", "--labels", labels)[2]
    assert "must end in .jsonl" in run("review", "--labels", labels.with_suffix(".csv"))[2]
    with LabelsFile(labels):
        assert "Another `ontolink review`" in run("review", "--labels", labels)[2]
