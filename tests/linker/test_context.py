import os
import pickle
import random
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink.language.word_lists import read_words
from ontolink.linker.context import Context, assess, assess_batch, pieces_of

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


def verdicts(text, mentions):
    return [("named", "patient") if context.named else context[:2] for context in assess(text, mentions)]


@pytest.mark.parametrize("line", CASES)
def test_marked_sentence(line):
    text, mentions, answers = parse(line)
    assert verdicts(text, mentions) == answers


@pytest.mark.parametrize("line", [line for line in CASES if "\\n" not in line])
def test_case_and_neighbouring_paragraphs_change_nothing(line):
    text, mentions, answers = parse("No fever. Her aunt is deaf.\r\n\r\nSeen today.\n\n" + line + "\n\nNone.")
    assert verdicts(text.upper(), mentions) == answers


@pytest.mark.parametrize("line", CASES)
def test_a_long_note_around_it_changes_nothing(line):
    before = "Family history\nHis aunt is deaf.\n\nHistory\n" + "He came to the clinic with a {cough}. " * 20
    text, mentions, answers = parse(f"{before}\n\n{line}\n\nI saw him again. He has {{gout}} and {{tics}}.")
    assert verdicts(text, mentions) == answers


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
    assert assess("", [((0, 0),), ((5, 9),)]) == [Context(), Context()]
    assert assess_batch([], np.zeros(0, int), pieces_of([])).rows() == []


def as_batch(lines):
    notes = [parse(line)[:2] for line in lines]
    owners = np.array([at for at, (_, mentions) in enumerate(notes) for _ in mentions])
    return [text for text, _ in notes], owners, [spans for _, mentions in notes for spans in mentions]


def test_a_batch_in_any_order_agrees_with_single_notes():
    texts, owners, mentions = as_batch(CASES)
    order = np.random.default_rng(0).permutation(len(mentions))
    found = assess_batch(texts, owners[order], pieces_of([mentions[at] for at in order])).rows()
    assert found == [assess(texts[owners[at]], [mentions[at]])[0] for at in order]


@pytest.mark.slow
def test_the_rules_give_the_same_when_not_compiled(tmp_path):
    """Python checks every index, which compiled code does not, so odd text goes in too."""
    rng = random.Random(0)
    odd = [[rng.choice(PIECES) for _ in range(rng.randint(1, 12))] for _ in range(300)]
    texts, owners, mentions = as_batch(CASES + [" ".join(f"{{{piece}}}" for piece in pieces) for pieces in odd])
    batch, result = (texts, owners, pieces_of(mentions)), tmp_path / "contexts"
    program = (
        "import pickle, sys, pathlib; from ontolink.linker.context import assess_batch;"
        "pathlib.Path(sys.argv[1]).write_bytes(pickle.dumps(assess_batch(*pickle.load(sys.stdin.buffer)).rows()))"
    )
    environment = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, "-c", program, result], input=pickle.dumps(batch), env=environment, check=True)
    assert pickle.loads(result.read_bytes()) == assess_batch(*batch).rows()


def test_a_note_with_no_full_stop():
    text, mentions, answers = parse("he has {ataxia} but no {tremor|absent} or {chorea|absent} while " * 500)
    assert verdicts(text, mentions) == answers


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
