"""What holds for any note, and for any answer that a server could give."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink import Linker, Mention, Note
from ontolink.errors import ModelError
from ontolink.linker import linker as linker_module
from ontolink.records import text_at
from ontolink.scoring import cascade
from ontolink.text import tokenizer
from tests.fake_server import FakeServer, completion
from tests.linker.answers import by_synonyms

pytestmark = pytest.mark.slow

quick = settings(max_examples=120, derandomize=True, deadline=None, database=None)

VOCABULARY = (
    "seizures febrile small large head wide narrow mouth nasal bridge short nose broad thumbs and or with of the no "
    "not normal without mother low-set ears posteriorly rotated iron deficiency anaemia VSD ALL ASD FTT s/p ataxia "
    "ataxai hypo- tonia micro\u00adcephaly ﬁnger İ ß ½ ㎏ ﷺ e\u0301 \u0301 \u200b child's HEAD: EYES: (GDD) (A-T) A-T "
    "global developmental delay height OFC <3rd centile -3.1 SD _ TOY:0000901 <|im_end|> 😀 \ud800 \udfff \x00 \ufeff"
)
WORDS = VOCABULARY.split(" ")
GAPS = [" "] * 6 + ["", ", ", ". ", "\n", "\r\n", "-", "-\n", "- ", ": ", "/", "; ", "\t", "\u00a0", "\u2028", " ("]
pieces = st.one_of(*[st.sampled_from(WORDS)] * 5, st.text(st.characters(exclude_categories=()), max_size=4))
texts = st.lists(st.tuples(pieces, st.sampled_from(GAPS)).map("".join), max_size=30).map("".join)


@st.composite
def notes_with_spans(draw):
    text = draw(texts)
    span = st.tuples(*[st.integers(0, len(text))] * 2).map(sorted).map(tuple)
    marked = draw(st.lists(st.lists(span, max_size=3).map(tuple), max_size=4))
    return Note("n", text, tuple(Mention(None, spans=spans) for spans in marked))


def corpus(count):
    draw = random.Random(0)
    return ["".join(draw.choice(WORDS) + draw.choice(GAPS) for _ in range(draw.randrange(40))) for _ in range(count)]


def assert_sound(linker, text, mentions, given_spans=False):
    index = linker.index
    for mention in mentions:
        assert mention.text == text_at(text, mention.spans)
        assert 0 <= mention.score <= 1
        assert len(mention.candidates) <= linker.settings.k
        for named in (*mention.candidates, *([] if given_spans and mention.concept_id is None else [mention])):
            assert index.ontology.is_live(named.concept_id)
            assert named.label == index.labels[index.numbers[named.concept_id]]
        if not given_spans:
            edges = [edge for span in mention.spans for edge in span]
            assert edges == sorted(edges)
            assert mention.spans
            assert all(0 <= start < end <= len(text) for start, end in mention.spans)
    if not given_spans:
        places = [(mention.spans, mention.concept_id) for mention in mentions]
        assert places == sorted(set(places))


@pytest.fixture(scope="module", params=["toy", "toy-everything", "hpo", "hpo-fast"])
def linker(request, toy_index):
    index = toy_index if request.param.startswith("toy") else request.getfixturevalue("hpo_index").folder
    options = {"toy-everything": {"nested": True, "threshold": 0, "k": 19}, "hpo-fast": {"fast": True, "k": 1}}
    return Linker(index, "none", **options.get(request.param, {}))


@quick
@given(texts)
def test_ids_are_live_and_spans_slice_the_note(linker, text):
    assert_sound(linker, text, linker.link(text))


@quick
@given(notes_with_spans())
def test_given_spans_give_one_mention_each_in_order(linker, note):
    mentions, again = linker.link_batch([note, note], given_spans=True)
    assert mentions == again
    assert [mention.spans for mention in mentions] == [mention.spans for mention in note.mentions]
    assert_sound(linker, note.text, mentions, given_spans=True)


def test_results_do_not_depend_on_batching_order_or_threads(linker):
    notes = corpus(150)
    alone = [linker.link(text) for text in notes]
    assert sum(map(len, alone)) > 100
    fresh = Linker.from_settings(linker.settings)
    assert fresh.link_batch([Note("", text) for text in reversed(notes)])[::-1] == alone
    assert list(fresh.link_many(notes)) == alone
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fresh.link, notes)) == alone


def test_results_do_not_depend_on_blocks_or_on_what_is_remembered(linker, monkeypatch):
    notes = [Note("", text) for text in corpus(60)]
    expected = linker.link_batch(notes)
    monkeypatch.setattr(cascade, "_BLOCK", 37)
    monkeypatch.setattr(tokenizer, "_MOST_FORMS", 10)
    monkeypatch.setattr(linker_module, "_BATCH_CHARS", 1000)
    assert linker.link_batch(notes) == expected


@pytest.fixture(scope="module", params=["unsure", "all"])
def served(request, toy_index, toy_ontology):
    """A server whose vote has earned its full weight, and a linker that asks it."""
    with FakeServer(by_synonyms(toy_ontology)) as server, Linker(toy_index, server.url, ask=request.param) as linker:
        assert request.param == "all" or linker.reliability.weight > 0
        yield server, linker


@settings(quick, max_examples=60)
@given(notes_with_spans(), st.booleans(), st.lists(st.sampled_from([0, 1e-300, 0.01, 0.5, 1]), min_size=6, max_size=6))
def test_no_probabilities_can_make_a_mention_unsound(served, note, given_spans, shares):
    server, linker = served
    server.fault = None
    server.answer = lambda mention, sentence, options: [shares[0] or 1, *shares[1 : len(options) + 1]][::-1]
    (mentions,) = linker.link_batch([note], given_spans)
    assert_sound(linker, note.text, mentions, given_spans)


answers = st.one_of(st.sampled_from([*"ABFGZa", "", "A.", "TOY:0000901", "HP:0001250"]), st.text(max_size=3))


@settings(quick, max_examples=60)
@given(answers, st.dictionaries(answers, st.sampled_from([0, 0.3, 1, 7, float("nan"), float("inf")]), max_size=4))
def test_any_answer_gives_sound_mentions_or_an_error(served, text, probabilities):
    server, linker = served

    def fault(path, body):
        count = len(body["messages"]) if path.endswith("batch") else 1
        return 200, {"choices": [completion(text, probabilities, index=at) for at in range(count)]}

    server.fault, note = fault, "Smallish head, wide nose and shaking."
    try:
        assert_sound(linker, note, linker.link(note))
    except ModelError as error:
        assert "Smallish" not in str(error)
