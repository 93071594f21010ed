import json
from html.parser import HTMLParser
from pathlib import Path

import pytest
from pytest import approx

from ontolink.eval.experiments.catalogue import SETTINGS
from ontolink.llm import CPU_MODEL
from ontolink.store import Store
from tests.systems import is_private

pytestmark = pytest.mark.slow


def by_setting(runs):
    return {(run["setting"], run["task"]): run["metrics"] for run in runs}


def everything_stored():
    with Store("ontolink.duckdb").transaction() as connection:
        tables = [name for (name,) in connection.execute("SHOW TABLES").fetchall()]
        return repr([connection.execute(f"FROM {name}").fetchall() for name in tables])


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = set(), set(), ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.addresses |= {value for name, value in attrs if name in ("src", "href")}

    def handle_data(self, data):
        self.text += data


def test_each_setting_is_scored_on_what_the_model_wrote(command, gold, server):
    runs = by_setting(command("experiment", gold, "--model", server.url, "--json"))
    assert len(runs) == 13
    for setting in ("oracle", "rag"):
        given = runs[setting, "spans"]
        assert given["given_spans"]["accuracy"] == approx(1 / 3)
        assert (given["hallucination"]["micro"], given["answers"]["unparsable"]) == (0.5, 1)
    assert runs["rag", "spans"]["given_spans"]["recall_at"]["5"] == 1
    assert runs["oracle", "spans"]["against"]["accuracy"]["difference"] == approx(-2 / 3)
    # One right ID, one invented, and one note unanswered, against three findings.
    for setting in ("mention", "rag"):
        assert (runs[setting, "notes"]["mention"]["f1"], runs[setting, "notes"]["answers"]["unparsable"]) == (0.4, 1)
    assert (runs["end-to-end", "notes"]["note"]["f1"], runs["end-to-end", "notes"]["mention"]["f1"]) == (0.5, 0)
    for (setting, _), scores in runs.items():
        if setting in ("grammar", "retrieval", "pick", "shipped"):
            assert scores["hallucination"]["ids"] > 0 == scores["hallucination"]["micro"]
    assert runs["retrieval", "notes"]["note"]["f1"] == runs["shipped", "notes"]["note"]["f1"] == 1


def test_a_repeat_asks_nothing_and_a_longer_run_only_what_is_new(command, gold, server):
    prompts, write = [], server.write
    server.write = lambda prompt, pattern: prompts.append(prompt) or write(prompt, pattern)
    arguments = ("experiment", gold, "--model", server.url, "--setting", "oracle", "--setting", "pick", "--json")
    command(*arguments, "--limit", 1)
    assert len(prompts) == 2
    first, questions = command(*arguments), len(server.questions)
    assert by_setting(command(*arguments)) == by_setting(first)
    assert (len(prompts), len(server.questions)) == (3, questions)


def test_asking_ahead_asks_nothing_twice(command, gold, server):
    prompts, write = [], server.write
    server.write = lambda prompt, pattern: prompts.append(prompt) or write(prompt, pattern)
    command("experiment", gold, "--model", server.url, "--setting", "end-to-end", "--setting", "mention")
    assert len(prompts) == len(set(prompts)) == 4


def test_the_store_has_no_note_text_unless_asked_and_no_invented_mention(command, gold, server):
    arguments = ("experiment", gold, "--model", server.url, "--setting", "oracle", "--setting", "mention")
    assert "Zebedee" not in "".join(command(*arguments)) + everything_stored()
    command(*arguments, "--keep-text")
    store = Store("ontolink.duckdb")
    last = store.runs()[-1].run_id
    assert store.free_answers(last)[1].answer == "Poor <u>Zebedee</u>!"
    mentions = [(mention.concept_id, mention.label) for note in store.notes(last) for mention in note.mentions]
    assert mentions == [("TOY:0000006", "Ataxia"), (None, "nonexistent")]
    assert "is a baseline" in command("eval", gold, "--run", last, status=1).err


def test_the_report_shows_notes_and_answers_as_text_and_asks_for_nothing(command, gold, server):
    settings = ("--setting", "rag", "--setting", "retrieval", "--task", "spans")
    command("experiment", gold, "--model", server.url, *settings, "--name", "<marquee>", "--report", "report.html")
    page = Page("report.html")
    for shown in (
        "</p><script>alert(1)</script> Zebedee has",
        "Poor <u>Zebedee</u>!",
        "<i>0",
        "<marquee>",
        "fake-model (served)",
    ):
        assert shown in page.text
    for title in ("Accuracy against hallucination rate", "Recall@k", "Calibration", "Kinds of error", "Phrases with"):
        assert title in page.text
    assert {"svg", "mark"} <= page.tags
    assert not {"script", "u", "marquee"} & page.tags
    assert page.addresses == {"data:,"}
    assert is_private(Path("report.html"))
    command("report", "--out", "report.html", "--no-text")
    assert not {"Zebedee", "tremor"} & set(Page("report.html").text.split())


def test_the_report_opens_with_what_was_found_and_explains_each_setting_before_its_table(command, gold, server):
    settings = ("--setting", "oracle", "--setting", "retrieval", "--task", "spans")
    out, err = command("experiment", gold, "--model", server.url, *settings, "--report", "report.html")
    text = " ".join(Page("report.html").text.split())
    found = [
        "Writing from memory, fake-model (served) gave 2 IDs and invented 1 of them (50%).",
        "Nothing could be read from 1 of its 3 free answers.",
        "The settings that allow only real IDs gave 3 IDs and invented none.",
        "ontolink with no model (retrieval) named the right concept for 100%.",
        "the model writing from memory (oracle), with 33%.",
    ]
    assert all(sentence in " ".join(out.split()) for sentence in found)
    places = [text.index(words) for words in (*found, SETTINGS["oracle"].summary, "95% interval")]
    assert places == sorted(places)
    assert SETTINGS["rag"].summary not in text
    assert "2 of 2: the model writing from memory" in err


def test_a_run_that_gave_no_id_is_not_plotted_as_inventing_none(command, gold, server):
    server.write = lambda prompt, pattern: "Sorry."
    command("experiment", gold, "--model", server.url, "--setting", "oracle", "--report", "report.html")
    assert "gave no ID" in Page("report.html").text
    assert "Accuracy against hallucination rate" not in Page("report.html").text


@pytest.mark.parametrize("kept", [False, True])
def test_the_report_needs_the_gold_file_only_if_the_store_kept_no_text(command, gold, kept):
    command("experiment", gold, "--model", "none", *["--keep-text"] * kept)
    moved = gold.rename("moved.jsonl")
    assert ("cannot be shown" in command("report", "--out", "report.html").err) != kept
    assert ("Zebedee" in Page("report.html").text) == kept
    moved.write_text(moved.read_text().replace("Zebedee has ataxia", "Ezekiel has ataxia"))
    command("report", "--out", "report.html", "--gold", moved)
    assert "Zebedee has epilepsy" in Page("report.html").text
    assert "Ezekiel" not in Page("report.html").text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "none", "--setting", "rag"], "needs a model"),
        (["--setting", "phenoid"], "needs --train"),
        (["--setting", "oracle", "--task", "notes"], "No chosen setting"),
        (["--report", "gold.jsonl"], "a file of its own"),
    ],
)
def test_an_experiment_that_cannot_run_is_refused(command, gold, arguments, message):
    assert message in command("experiment", gold, *arguments, status=1).err


def test_each_cell_of_a_grid_is_a_run(command, gold, server):
    grid = {"model": ["none", server.url], "constraint": ["none"], "k": [2], "encoder": ["fitted"], "typos": [0, 1]}
    Path("grid.toml").write_text("\n".join(f"{name} = {json.dumps(values)}" for name, values in grid.items()))
    command("ablate", gold, "--grid", "grid.toml", "--given-spans", "--report", "report.html")
    store = Store("ontolink.duckdb")
    clean, noisy, free, _ = runs = store.runs(kind="ablation")
    assert [(run.settings["k"], run.description["factors"]["typos"]) for run in runs] == [(2, 0), (2, 1)] * 2
    assert clean.metrics["given_spans"]["recall_at"] == {"1": 1, "2": 1}
    assert free.metrics["hallucination"]["micro"] == 0.5
    assert next(store.stored_notes(clean.run_id)).sha256 != next(store.stored_notes(noisy.run_id)).sha256
    assert "Ablation: gold" in Page("report.html").text


def test_a_real_model_under_the_grammar_writes_only_real_ids(command, gold):
    arguments = ("--model", CPU_MODEL, "--setting", "grammar", "--task", "spans", "--limit", 1, "--json")
    (run,) = command("experiment", gold, *arguments)
    kinds = run["metrics"]["hallucination"]["kinds"]
    assert kinds["right"]["n"] + kinds["real_but_wrong"]["n"] == 2


def test_phenoid_learns_its_training_notes(command, gold):
    runs = by_setting(
        command(
            "experiment",
            gold,
            "--setting",
            "phenoid",
            "--train",
            gold,
            "--phenoid-epochs",
            25,
            "--phenoid-names",
            8,
            "--json",
        )
    )
    assert runs["phenoid-noisy", "notes"]["exact"]["f1"] == 1
    assert runs["phenoid-noisy", "spans"]["errors"]["by_training"] == {"seen": {"n": 3, "recall": 1}}


def test_the_study_of_a_served_model_leaves_out_tokens_and_tuning(command, gold, server):
    Path("papers.csv").write_text("id,count\nTOY:0000006,100\n")
    study = command("knowledge", gold, "--model", server.url, "--samples", 2, "--literature", "papers.csv", "--json")
    assert [(term["written_before"], term["latent"], term["familiarity"]) for term in study["terms"]] == [
        (None, "unknown", "unfamiliar"),
        ("TOY:0000006", "strong", "highly familiar"),
        ("TOY:0004242", "unknown", "unfamiliar"),
    ]
    assert study["overall"] == {"n": 3, "before": approx(1 / 3), "ours": 1, "chi_square": None}


def test_tuning_teaches_a_real_model_an_id(command, gold):
    arguments = ("--model", CPU_MODEL, "--limit", 1, "--samples", 1, "--epochs", 12, "--report", "report.html")
    study = command("knowledge", gold, *arguments, "--json")
    assert (study["overall"]["before"], study["overall"]["gainers"]) == (0, 1)
    again = command("knowledge", gold, *arguments[:6], "--epochs", 0, "--adapter", study["adapter"], "--json")
    assert (again["overall"]["before"], again["terms"][0]["subtoken"]) == (1, "complete")
    assert "By subtoken knowledge" in Page("report.html").text
