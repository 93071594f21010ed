"""The review page in Chromium."""

import json
import re
import threading
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from ontolink import Linker, Mention, Note
from ontolink.errors import ModelError
from ontolink.formats import BadNote, read_gold
from ontolink.indexer.build import build_index
from ontolink.indexer.ontology import Concept, Ontology, Synonym
from tests.serving import TOKEN, address_in, started

pytestmark = pytest.mark.slow

LETTER = Note(
    "letter", "🙂 Ptosis and scoliosis.\r\nNo seizures. 🙂 He is not wobbly.", patient_id="p1", date="2024-01-05"
)
LATER = Note("later", "Febrile seizures. Cleft palate.", patient_id="p1", date="2024-06-01")


def card(page, label):
    return page.locator(".card").filter(has=page.get_by_text(label, exact=True))


def choose(page, label):
    card(page, label).locator(".summary").click(position={"x": 40, "y": 10})


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page, labels, note="letter"):
    """The note's findings in the labels file, once the page says that they are there."""
    expect(page.locator("#saved")).to_contain_text("Saved")
    [record] = [record for record in map(json.loads, labels.read_bytes().splitlines()) if record["id"] == note]
    return {mention["label"]: mention for mention in record["mentions"]}


def drag_over(page, words):
    """Selects words of the note with the mouse, as a hand does: from inside the first letter to inside the last."""
    box = page.evaluate(
        """(words) => {
            const nodes = document.createTreeWalker(document.querySelector("#text"), NodeFilter.SHOW_TEXT);
            while (nodes.nextNode() && !nodes.currentNode.data.includes(words));
            const range = new Range(), at = nodes.currentNode.data.indexOf(words);
            range.setStart(nodes.currentNode, at);
            range.setEnd(nodes.currentNode, at + words.length);
            return range.getBoundingClientRect().toJSON();
        }""",
        words,
    )
    page.mouse.move(box["left"] + 12, box["top"] + 8)
    page.mouse.down()
    page.mouse.move(box["right"] - 12, box["top"] + 8)
    page.mouse.up()


def test_a_review_by_mouse(review, tabs, labels):
    with review([LETTER, LATER], [BadNote("scan.pdf", None, "it has no text")]) as url:
        page = tabs(f"{url}/#token={TOKEN}")
        expect(page.locator("#text .mark")).to_have_text(["Ptosis", "scoliosis", "seizures"])
        expect(page.locator(".term .label")).to_have_text(["Cleft palate", "Febrile seizure", "Ptosis", "Scoliosis"])
        expect(page.locator("#terms")).to_contain_text("Denied in letter")
        assert TOKEN not in page.url

        page.locator("#text .mark", has_text="scoliosis").click()
        page.get_by_role("button", name="Family").click()
        choose(page, "Ptosis")
        expect(page.locator(".definition")).to_contain_text("The upper lid")
        page.get_by_role("button", name="Change").click()
        page.locator("#picker-concept").get_by_role("button", name="Abnormality of the eye").click()
        page.locator("#picker-concept").get_by_role("button", name="Cataract").click()
        page.get_by_role("button", name="Use “Cataract”").click()
        page.get_by_role("button", name="Add onset").click()
        page.get_by_label("Onset", exact=True).select_option("age")
        page.get_by_label("months").fill("18")
        page.get_by_label("Side").select_option("left")
        page.get_by_role("button", name="Save").click()

        drag_over(page, "wobbly")
        page.get_by_role("button", name="Add finding").click()
        page.get_by_label("Search for a term").fill("atax")
        page.get_by_role("option", name="Ataxia").dblclick()
        expect(card(page, "Ataxia")).to_contain_text("wobbly")
        card(page, "Seizure").hover()
        page.get_by_role("button", name="Reject Seizure").click()

        expect(page.locator("#findings-left")).to_contain_text("all checked")
        expect(page.locator(".term .label")).to_have_text(["Cataract", "Cleft palate", "Febrile seizure", "Ataxia"])
        found = saved(page, labels)
        assert list(found) == ["Cataract", "Scoliosis", "Ataxia"]
        assert (found["Cataract"]["onset"], found["Cataract"]["side"]) == ("P18M", "left")
        assert found["Scoliosis"]["subject"] == "family"
        start = LETTER.text.index("wobbly")
        assert (found["Ataxia"]["spans"], found["Ataxia"]["status"]) == ([[start, start + 6]], "absent")

        page.locator(".term", has_text="Cleft palate").click()
        expect(page.locator(".mark.selected")).to_have_text("Cleft palate")
        page.get_by_role("button", name="1 note could not be read").click()
        expect(page.locator("#unread")).to_contain_text("scan.pdf: it has no text")


def test_a_review_by_keyboard_with_undo(review, tabs, labels):
    text = "Ptosis, tremor, fever. Tremor again. Bent back."
    given = [("TOY:0000023", "Ptosis", 0, 6, 0.9), ("TOY:0000007", "Tremor", 8, 14, 0.5)]
    given += [("TOY:0000036", "Fever", 16, 21, 0.7), ("TOY:0000007", "Tremor", 23, 29, 0.95)]
    mentions = tuple(Mention(id, label, ((start, end),), score=score) for id, label, start, end, score in given)
    with review([Note("letter", text, mentions), LATER], keep_mentions=True) as url:
        page = tabs(f"{url}/#token={TOKEN}")
        expect(page.locator(".card .label")).to_have_text(["Tremor", "Fever", "Ptosis", "Tremor"])
        press(page, "Shift+R", "3", "a", "ArrowUp", "ArrowDown", "c")
        page.keyboard.type("nystag\n")
        expect(card(page, "Nystagmus")).to_be_visible()
        press(page, "n")
        page.keyboard.type("bent b\n")
        expect(page.locator("#picker-title")).to_contain_text("Bent back")
        page.keyboard.type("scoliosis\n")
        expect(card(page, "Scoliosis")).to_be_visible()
        press(page, "Shift+Enter")
        expect(page.locator("#note-title")).to_have_text("later")
        expect(page.locator("#progress")).to_have_text("1 of 2 notes reviewed")
        finished = saved(page, labels)
        assert [(m.label, m.text, m.status) for m in read_gold(labels)[0].mentions] == [
            ("Nystagmus", "Ptosis", "present"),
            ("Fever", "fever", "uncertain"),
            ("Scoliosis", "Bent back", "present"),
        ]

        press(page, "z")
        expect(page.locator("#progress")).to_have_text("0 of 2 notes reviewed")
        press(page, "Control+z", *"zzz")
        expect(page.locator("#findings-left")).to_have_text("4 of 4 left to check")
        assert list(saved(page, labels)) == ["Ptosis", "Tremor", "Fever"]
        press(page, *["Shift+Z"] * 5)
        expect(page.locator("#progress")).to_have_text("1 of 2 notes reviewed")
        assert saved(page, labels) == finished
        press(page, "?")
        expect(page.locator("#help")).to_contain_text("Change the term")


def test_markup_stays_text(review, tabs, tmp_path, quick_builds):
    markup = '<img src=x onerror="document.title=1"><b>&amp;</b>'
    concepts = [
        Concept("X:1", markup, (Synonym(f"also {markup}"),), markup),
        Concept("X:2", f"a {markup}", parents=("X:1",)),
    ]
    index = build_index(Ontology("x", markup, "", {concept.id: concept for concept in concepts}), tmp_path / "index")
    mention = Mention("X:1", spans=((0, len(markup)),))
    note = Note(markup, f"{markup}</div><script>document.title=1</script>", (mention,), markup)
    with review(
        [note], [BadNote(markup, 1, markup)], keep_mentions=True, linker=Linker(index.folder, fast=True)
    ) as url:
        page = tabs(f"{url}/#token={TOKEN}")
        expect(page.locator("#text")).to_have_text(note.text)
        for place in ("#note-title", "#queue h3", ".card .label", ".definition", ".term .label"):
            expect(page.locator(place)).to_have_text(markup)
        for key, dialog in [("c", "#picker-concept"), ("d", "#details"), ("e", "#download")]:
            press(page, key)
            expect(page.locator(dialog)).to_contain_text(markup)
            press(page, "Escape")
        page.get_by_role("button", name="could not be read").click()
        assert (page.locator("body img[src=x], body script, body b").count(), page.title()) == (0, "ontolink review")


def test_a_second_tab_sees_changes_and_overwrites_none(review, tabs, labels):
    with review([LETTER]) as url:
        expect(tabs(url).locator("#locked")).to_be_visible()
        first = tabs(f"{url}/#token={TOKEN}")
        choose(first, "Ptosis")
        second = tabs(url)
        choose(second, "Scoliosis")
        press(second, "r")
        expect(card(first, "Scoliosis")).to_have_class(re.compile("rejected"))

        held = []
        second.route("**/api/queue", lambda route: held.append(route))
        second.wait_for_event("request", lambda request: request.url.endswith("/queue"))
        choose(second, "Ptosis")
        press(first, "2")
        assert saved(first, labels)["Ptosis"]["status"] == "absent"
        press(second, "r")
        expect(second.locator("#toast")).to_contain_text("changed in another tab")
        expect(card(second, "Ptosis").locator(".tag")).to_have_text("absent")
        assert list(saved(second, labels)) == ["Ptosis", "Seizure"]
        held[0].abort()


def test_a_change_made_while_the_server_is_away_is_saved_when_it_returns(review, tabs, labels):
    with review([LETTER]) as url:
        page = tabs(f"{url}/#token={TOKEN}")
        choose(page, "Ptosis")
        page.route("**/api/change", lambda route: route.abort())
        press(page, "r")
    expect(page.locator("#offline")).to_contain_text("Your last change is not saved")
    page.unroute("**/api/change")
    with review([LETTER], port=int(url.rpartition(":")[2])):
        assert list(saved(page, labels)) == ["Scoliosis", "Seizure"]


def test_a_note_that_cannot_be_linked_can_be_labelled_from_nothing(review, tabs, labels, toy_linker, monkeypatch):
    def down(*_):
        raise ModelError("The model cannot be reached.")

    monkeypatch.setattr(toy_linker, "link_batch", down)
    with review([LETTER]) as url:
        page = tabs(f"{url}/#token={TOKEN}")
        expect(page.locator("#note-message")).to_contain_text("The model cannot be reached.")
        expect(page.locator("#finish")).to_be_disabled()
        page.get_by_role("button", name="Add its findings myself").click()
        expect(page.locator("#cards")).to_contain_text("No findings were proposed.")
        drag_over(page, "Ptosis")
        press(page, "n", "Enter")
        expect(card(page, "Ptosis")).to_be_visible()
        assert saved(page, labels)["Ptosis"]["spans"] == [[2, 8]]


def test_the_page_works_while_a_thousand_notes_wait_for_the_linker(review, tabs, toy_linker, monkeypatch):
    go_on, link_batch = threading.Event(), toy_linker.link_batch

    def stalling(notes, given_spans):
        if any(note.id == "n300" for note in notes):
            go_on.wait()
        return link_batch(notes, given_spans)

    monkeypatch.setattr(toy_linker, "link_batch", stalling)
    long = Note("long", ("Ptosis." + " He came with his father today." * 8 + "\n") * 400 + "Tremor.")
    with review([*(replace(LATER, id=f"n{n}", patient_id=None) for n in range(1000)), long]) as url:
        try:
            page = tabs(f"{url}/#token={TOKEN}")
            choose(page, "Cleft palate")
            press(page, "Shift+Enter")
            expect(page.locator("#progress")).to_have_text("1 of 1,001 notes reviewed")
            expect(page.locator("#queue-foot")).to_contain_text("notes to go")
        finally:
            go_on.set()
        press(page, "/")
        page.keyboard.type("long\n")
        expect(page.locator("#findings-left")).to_have_text("401 of 401 left to check")
        page.locator(".term", has_text="Tremor").click()
        expect(page.locator(".mark.selected")).to_be_in_viewport()


def test_from_letters_through_a_kill_to_packets_and_a_trained_index(
    tabs, toy_index, labels, tmp_path, run, quick_builds
):
    texts = [f"Visit {n}. He is teetery. {other}." for n, other in enumerate(["Ptosis", "Fever"] * 3)]
    notes = tmp_path / "notes.csv"
    notes.write_text("id,patient_id,text\n" + "".join(f"n{n},p{n // 2},{text}\n" for n, text in enumerate(texts)))
    command = "review", notes, "--labels", labels, "--index", toy_index, "--fast"

    with started(*command) as (process, printed):
        page = tabs(address_in(printed))
        for text in texts[:4]:
            expect(page.locator("#text")).to_have_text(text)
            drag_over(page, "teetery")
            press(page, "n")
            page.keyboard.type("ataxia\n")
            expect(card(page, "Ataxia")).to_be_visible()
            press(page, "Shift+Enter")
        choose(page, "Ptosis")
        press(page, "r")
        saved(page, labels, "n4")
        process.kill()
        expect(page.locator("#offline")).to_contain_text("All your changes are saved")
        page.close()

    with started(*command) as (_, printed):
        page = tabs(address_in(printed))
        expect(page.locator("#progress")).to_have_text("4 of 6 notes reviewed")
        expect(card(page, "Ptosis")).to_have_class(re.compile("rejected"))
        page.get_by_role("button", name="n0").click()
        page.get_by_role("button", name="Download…").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download", exact=True).click()
        assert download.value.suggested_filename == "p0.json"
        features = json.loads(download.value.path().read_text())["phenotypicFeatures"]
        assert sorted(feature["type"]["label"] for feature in features) == ["Ataxia", "Fever", "Ptosis"]

    packets = tmp_path / "packets"
    status, _, message = run("export", labels, "--format", "phenopackets", "--out", packets, "--index", toy_index)
    assert (status, "not finished" in message) == (0, True)
    assert json.loads((packets / "p0.json").read_text())["phenotypicFeatures"] == features
    unfinished = json.loads((packets / "p2.json").read_text())["phenotypicFeatures"]
    assert [feature["type"]["label"] for feature in unfinished] == ["Fever"]

    status, _, message = run("train", labels, "--index", toy_index, "--out", tmp_path / "trained")
    assert (status, "left out 2 of 6 notes" in message, "8 labels in 4 notes" in message) == (0, True, True)
    assert "Ataxia" in run("link", "--text", "She is teetery.", "--index", tmp_path / "trained", "--fast")[1]
    assert run("eval", labels, "--index", tmp_path / "trained", "--fast")[0] == 0
