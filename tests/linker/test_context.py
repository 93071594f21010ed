import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink.language.word_lists import read_words
from ontolink.linker.context import Context, assess

MARK = re.compile(r"\{([^|}]+)(?:\|([a-z ]*)(#\d)?)?\}")
LINES = (Path(__file__).parent / "context_sentences.txt").read_text(encoding="utf-8").splitlines()
CASES = [line for line in LINES if line and not line.startswith("# ")]


def parse(line):
    """The text of a marked line, the spans of its mentions, and their (status, subject)."""
    line = line.replace("\\n", "\n").replace("\\r", "\r").replace("\\t", "\t")
    text, done, spans, answers = "", 0, {}, {}
    for mark in MARK.finditer(line):
        text += line[done : mark.start()]
        key = mark[3] or mark.start()
        spans.setdefault(key, []).append((len(text), len(text) + len(mark[1])))
        words = set((mark[2] or "").split())
        subject = words & {"family", "other"}
        answers.setdefault(key, (min(words - subject, default="present"), min(subject, default="patient")))
        text, done = text + mark[1], mark.end()
    return text + line[done:], [tuple(pieces) for pieces in spans.values()], list(answers.values())


@pytest.mark.parametrize("line", CASES)
def test_marked_sentence(line):
    text, mentions, answers = parse(line)
    assert [context[:2] for context in assess(text, mentions)] == answers


@pytest.mark.parametrize("line", [line for line in CASES if "\\n" not in line])
def test_case_and_neighbouring_paragraphs_change_nothing(line):
    text, mentions, answers = parse("No fever. Her aunt is deaf.\r\n\r\nSeen today.\n\n" + line + "\n\nNone.")
    assert [context[:2] for context in assess(text.upper(), mentions)] == answers


def test_cues_point_at_their_words():
    text, mentions, _ = parse("Her uncle did not have {gout}.\nFamily history: {asthma}\n\n{Tics}")
    gout, asthma, tics = assess(text, mentions)
    assert text[slice(*gout.cue)] == "not have"
    assert text[slice(*gout.subject_cue)] == "uncle"
    assert text[slice(*asthma.subject_cue)] == "Family history"
    assert tuple(tics) == ("present", "patient", None, None)


def test_nothing_to_assess():
    assert assess("", []) == []
    assert assess("No fever.", [()]) == [Context()]


def test_a_note_with_no_full_stop():
    text, mentions, answers = parse("he has {ataxia} but no {tremor|absent} or {chorea|absent} while " * 500)
    assert [context[:2] for context in assess(text, mentions)] == answers


LISTS = [read_words(f"english/{name}.txt") for name in ("cues", "frames", "people", "names", "details", "headings")]
PATTERNS = [pattern for lists in LISTS for patterns in lists.values() for pattern in patterns]
PHRASES = [re.sub(r"/\S+|\?(?=\S)", "", pattern) for pattern in PATTERNS]
WORDS = "no not mother he normal ataxia lips in and or"
PIECES = [*PHRASES[::7], *WORDS.split() * 40]
PIECES += [*",.:;()?-|\n", "\r\n", "\n\n", "[ ]", "[x]", "Family history:", "Denies:", "İ"] * 25


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=25), st.data())
def test_each_mention_is_judged_alone(pieces, data):
    text = " ".join(pieces)
    span = st.tuples(st.integers(0, len(text) - 1), st.integers(1, 12)).map(lambda s: (s[0], min(sum(s), len(text))))
    mentions = data.draw(st.lists(st.lists(span, min_size=1, max_size=3).map(tuple), max_size=6))
    contexts = assess(text, mentions)
    assert contexts == [assess(text, [mention])[0] for mention in mentions]
    for context in contexts:
        assert context.status == "present" or text[slice(*context.cue)].strip()
        assert context.subject == "patient" or text[slice(*context.subject_cue)].strip()
