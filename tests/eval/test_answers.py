import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink.eval.baselines.answers import read_findings, read_phrases
from ontolink.eval.ids import IdReader
from ontolink.records import Note

NOTE = Note("n", "Rash today. A second\nrash and a limp.")


def read(tree, raw, form):
    mentions, answer = read_findings(NOTE, raw, form, IdReader(tree))
    return [(m.concept_id, m.spans) for m in mentions], answer.parsed, answer.bad_lines


@pytest.mark.parametrize(
    ("raw", "form", "found"),
    [
        ("rash | 2 | X:004\nlimp | 1 | X:555", "occurrence", [("X:004", ((21, 25),)), ("X:555", ((32, 36),))]),
        ("| WORDS | OCCURRENCE | ID |\n|---|---|---|\n| limp | 1 | X:004 |", "occurrence", [("X:004", ((32, 36),))]),
        ('```\n1. "Limp" | 1 | **X:004** (gait)\n```', "occurrence", [("X:004", ((32, 36),))]),
        ("limp | X:004", "occurrence", [("X:004", ((32, 36),))]),
        ("limp | 3 | X:004", "occurrence", [("X:004", ((32, 36),))]),
        ("limp | 1 | X:004\nlimp | 1 | X:004\nlimp | 1 | X:0", "occurrence", [("X:004", ((32, 36),))]),
        ("fever | 1 | X:004", "occurrence", [("X:004", ())]),
        ("limp | 30 | 36 | X:004", "offsets", [("X:004", ((30, 36),))]),
        ("limp | 32 | 99 | X:004\nrash | 4 | 0 | X:005", "offsets", [("X:004", ()), ("X:005", ())]),
        ("NONE", "offsets", []),
    ],
)
def test_findings_are_read_leniently(tree, raw, form, found):
    assert read(tree, raw, form) == (found, True, 0)


def test_what_cannot_be_read_is_counted(tree):
    assert read(tree, "I cannot help with that.", "occurrence") == ([], False, 1)
    assert read(tree, "", "offsets") == ([], False, 0)
    assert read(tree, "Here they are.\nlimp | 1 | X:004\nrash | 1 | unknown", "occurrence")[1:] == (True, 2)


def test_a_listed_phrase_stands_for_each_of_its_occurrences():
    raw = "The findings are:\n\n1. **Rash**: seen twice\n* second rash.\nlimp\n- lameness\n- imp\nI hope this helps."
    mentions, answer = read_phrases(NOTE, raw)
    assert [mention.spans for mention in mentions] == [((0, 4),), ((21, 25),), ((14, 25),), ((32, 36),), (), ()]
    assert (mentions[4].text, answer.parsed, answer.bad_lines) == ("lameness", True, 1)


def test_offsets_far_into_a_long_note_are_read(tree):
    note = Note("n", " " * 200_000 + "limp")
    mentions, _ = read_findings(note, "limp | 200000 | 200004 | X:004", "offsets", IdReader(tree))
    assert mentions[0].spans == ((200_000, 200_004),)


pieces = st.sampled_from(["|", "\n", " ", "rash", "X:004", "1", "0", "40", "(", "\\", "²", "NONE", "-", "id", "\x00"])


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(pieces, max_size=25).map("".join), st.sampled_from(["offsets", "occurrence"]))
def test_any_answer_gives_spans_inside_the_note(tree, raw, form):
    mentions, answer = read_findings(NOTE, raw, form, IdReader(tree))
    mentions += read_phrases(NOTE, raw)[0]
    assert answer.raw == raw
    assert all(0 <= start < end <= len(NOTE.text) for mention in mentions for start, end in mention.spans)
