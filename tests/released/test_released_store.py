"""A store that the release wrote comes back whole, and takes new runs."""

import json
from pathlib import Path

import duckdb
import pytest

from ontolink.eval.experiments.records import raw_answer
from ontolink.store import Store
from tests.released.interface import ANSWER, GOLD, ontolink
from tests.store.test_store import user_session

pytestmark = [pytest.mark.usefixtures("released"), pytest.mark.filterwarnings("ignore:the ontology of run 3")]


def as_released(now, then):
    """`now` without the fields that have been added since `then` was written."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_released(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_released, now, then))
    return now


def test_every_run_is_listed_as_it_was(expected):
    assert {run["kind"] for run in expected["runs"]} == {"link", "mapped", "gold", "experiment", "knowledge"}
    assert as_released(json.loads(ontolink("runs", "--json")), expected["runs"]) == expected["runs"]


@pytest.mark.parametrize("run_id", ["1", "2", "3"])
def test_an_export_has_every_mention(expected, run_id):
    exported = ontolink("runs", "--export", run_id, "--format", "jsonl")
    now, then = (list(map(json.loads, lines.splitlines())) for lines in (exported, expected["exports"][run_id]))
    assert sum(len(note["mentions"]) for note in then) >= 4
    assert as_released(now, then) == then


def test_every_row_of_every_table_is_still_there(expected):
    Store("ontolink.duckdb").runs()
    with Store("ontolink.duckdb").transaction() as connection:
        for table, rows in expected["tables"].items():
            found = [json.loads(row) for (row,) in connection.execute(f"SELECT to_json(t) FROM {table} t").fetchall()]
            missing = [row for row in rows if not any(as_released(other, row) == row for other in found)]
            assert (table, len(found), missing) == (table, len(rows), [])


def columns(store):
    with store.transaction() as connection:
        query = "SELECT table_name, ordinal_position, column_name, data_type FROM information_schema.columns"
        return sorted(connection.execute(query).fetchall())


def test_it_is_migrated_to_the_tables_of_a_new_store():
    assert columns(Store("ontolink.duckdb")) == columns(Store("new.duckdb"))


def test_old_runs_gain_their_ancestors_where_the_ontology_is_at_hand():
    with pytest.warns(UserWarning, match="ontology of run 3 was not found"):
        Store("ontolink.duckdb").runs()
    with duckdb.connect("ontolink.duckdb", read_only=True) as connection:
        query = "SELECT run_id, count(*) FROM ancestors WHERE concept_id = 'TOY:0000006' AND run_id <= 3 GROUP BY ALL"
        assert sorted(connection.execute(query).fetchall()) == [(1, 4), (2, 4), (3, 1)]


def test_it_is_read_unchanged_while_it_cannot_be_written():
    before = Path("ontolink.duckdb").read_bytes()
    with user_session("ontolink.duckdb"):
        store = Store("ontolink.duckdb")
        assert [len(note.mentions) for note in store.notes(1)][1:] == [2, 0]
        assert "TOY:0000003" in store.hierarchy(1).ancestors("TOY:0000006")
    assert Path("ontolink.duckdb").read_bytes() == before


def test_kept_text_comes_back():
    notes = list(Store("ontolink.duckdb").notes(1))
    assert notes[1].text.startswith("Café visit 🙂.")
    assert [mention.text for mention in notes[1].mentions] == ["ataxia", "fever"]


def test_sealed_answers_still_open():
    store = Store("ontolink.duckdb")
    (run,) = (run for run in store.runs() if run.setting == "oracle")
    answers = store.free_answers(run.run_id)
    assert [raw_answer(answer, GOLD["text"]) for answer in answers] == [ANSWER, ANSWER]
    assert "Zebedee" not in answers[0].answer


def test_the_report_shows_its_experiment_and_study():
    ontolink("report", "--out", "report.html", "--gold", "gold.jsonl")
    page = Path("report.html").read_text(encoding="utf-8")
    assert "TOY:0004242 ✓" in page and "Prior knowledge" in page


@pytest.mark.slow
def test_it_takes_a_new_run_and_maps_an_old_one(expected, toy_index):
    ontolink("link", "gold.jsonl", "--index", toy_index, "--model", "none", "--db", "ontolink.duckdb")
    ontolink("runs", "--map", 2, "--ontology", "toy.obo")
    store = Store("ontolink.duckdb")
    linked, mapped = store.runs()[len(expected["runs"]) :]
    assert (linked.mentions, mapped.mentions) == (2, store.run(2).mentions)
