from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink.errors import InputError
from ontolink.eval.experiments.grid import read_grid
from ontolink.eval.experiments.noise import with_typos
from ontolink.records import Note
from tests.eval.marks import at


def grid(tmp_path, text):
    (tmp_path / "grid.toml").write_text(text, encoding="utf-8")
    return read_grid(tmp_path / "grid.toml")


def test_every_combination_is_a_cell_but_no_model_has_no_constraint(tmp_path):
    cells = grid(tmp_path, '\ufeffk = 3\r\nconstraint = ["weighed", "none"]\r\nmodel = ["none", "m"]')
    assert [cell.factors() for cell in cells] == [
        {"model": "none", "k": 3},
        {"model": "m", "k": 3, "constraint": "weighed"},
        {"model": "m", "k": 3, "constraint": "none"},
    ]


def test_the_example_grid_is_valid():
    assert len(read_grid(Path(__file__).parents[2] / "examples" / "grid.toml")) == 6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("kk = [1]", "it has 'kk'"),
        ("k = [0]", "k must list"),
        ("k = []", "k must list"),
        ("k = [true]", "k must list"),
        ("typos = [20]", "typos must list"),
        ('constraint = [["none"]]', "constraint must list"),
        ("k = [1", "not a TOML file"),
        (f"k = {list(range(1, 20))}\ntypos = {[n / 100 for n in range(100)]}", "the limit is"),
    ],
)
def test_a_bad_grid_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        grid(tmp_path, text)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.text(max_size=5), st.sampled_from([0, 0.5, 1]))
def test_labels_stay_on_their_words_among_typos(note_id, rate):
    text = "Marked swelling, painful joints; nonpitting"
    note = with_typos(Note(note_id, text, (at(4, 7, 15, 25, 31), at(5, 36, 43))), rate)
    words = note.text.replace(",", "").replace(";", "").split()
    assert [mention.text for mention in note.mentions] == [f"{words[1]} {words[3]}", "pitting"]
    changed = sum(word not in text.replace(",", "").replace(";", "").split() for word in words)
    assert changed == {0: 0, 1: 4}.get(rate, changed)
