import re
from dataclasses import replace

import pytest

from ontolink import Linker, Mention, Note
from ontolink.errors import ModelError
from ontolink.indexer.build import build_index
from ontolink.llm import READINGS, Model, open_model
from ontolink.rerank.quiz import QUESTIONS, quiz_for
from ontolink.rerank.reliability import FEWEST
from ontolink.scoring.cascade import Cascade
from tests.fake_server import FakeServer, first_option, random_option, random_reading
from tests.linker.answers import by_frames, by_synonyms
from tests.marked import labels

pytestmark = pytest.mark.slow

NOTES = [
    "Her gait is somewhat wide and she tires on stairs.",
    "The nose is a little upturned, with a full tip and thin lips.",
    "He has ataxia, a weak grip and odd staring spells.",
    "The tumour board met in the small hall by the heart unit.",
    "Fingers look long. Skin is dry and rather pale, and the hair is fine.",
    "Sleep is poor, he is often restless, and his speech is hard to follow.",
]


@pytest.fixture(autouse=True)
def index(hpo_index):
    return hpo_index.folder


@pytest.fixture(autouse=True)
def cache(hpo_index, tmp_path, monkeypatch):
    monkeypatch.setenv("ONTOLINK_CACHE", str(tmp_path))
    return tmp_path


@pytest.fixture(scope="module")
def knows(hpo_index):
    return by_synonyms(hpo_index.ontology)


@pytest.fixture(scope="module")
def alone(hpo_index):
    return list(Linker(hpo_index.folder, "reader").link_many(NOTES))


def on_notes(server, linker, answer):
    """Let the model earn its weight, and then answer in this way."""
    assert linker.reliability.weight > 0
    server.answer = answer
    server.questions.clear()


@pytest.mark.parametrize("answer", [random_option, first_option, lambda *_: None], ids=["random", "A", "none"])
def test_a_model_that_knows_nothing_is_asked_and_changes_nothing(index, alone, answer):
    with FakeServer(answer, reads=random_reading) as server, Linker(index, server.url) as linker:
        assert list(linker.link_many(NOTES)) == alone
        assert linker.describe()["model_weight"] == 0
        assert linker.usage["asked"] > 0 == linker.usage["changed"]
        server.questions.clear()
        linker.link("She has ataxia.")
        assert [question[:2] for question in server.questions] == [("ataxia", "She has ataxia")]


def test_the_better_a_model_is_the_more_it_weighs_and_is_asked(index, knows):
    def middling(*question):
        return knows(*question) if len(question[0]) % 2 else random_option(*question)

    weights, asked = [], []
    for answer in (random_option, middling, knows):
        with FakeServer(answer, models=[{"id": answer.__name__}]) as server, Linker(index, server.url) as linker:
            linker.link_batch([Note("", text) for text in NOTES])
            weights.append(linker.reliability.weight)
            asked.append(linker.usage["asked"])
    assert weights[0] < weights[1] < weights[2]
    assert asked[0] < asked[1] < asked[2]


def test_a_model_that_knows_overrules_the_scorer(index, knows):
    text = "He has a weak grip."
    (usual,) = Linker(index, "reader").link(text)

    def answer(mention, sentence, options):
        return options.index(other) if mention == usual.text else None

    with FakeServer(knows) as server, Linker(index, server.url) as linker:
        linker.link(text)
        offered = next(options for mention, _, options in server.questions[::-1] if mention == usual.text)
        other = next(option for option in offered if option != usual.label)
        linker.usage.clear()
        on_notes(server, linker, answer)
        (found,) = linker.link(text)
        assert (found.label, found.spans, found.decided_by) == (other, usual.spans, "model")
        assert found.candidates[0].label == other
        assert (linker.usage["asked"], linker.usage["changed"]) == (len(server.questions), 1)
        server.answer = lambda *_: None
        assert linker.link(text) == []
        assert linker.usage["changed"] == 2


def test_agreement_raises_the_score_and_is_no_change(index, knows):
    (usual,) = Linker(index, "reader").link("She has ataxia.")
    with FakeServer(knows) as server, Linker(index, server.url) as linker:
        (found,) = linker.link("She has ataxia.")
    assert (found.label, found.decided_by, linker.usage["changed"]) == ("Ataxia", "scorer", 0)
    assert found.score > usual.score


def test_a_letter_bias_is_taken_out_of_the_vote(index, knows):
    def biased(right, count):
        odds = [(30 if at == 0 else 1) * (10 if at == right else 1) for at in range(count + 1)]
        return [value / sum(odds) for value in odds]

    def answer(mention, sentence, options):
        right = knows(mention, sentence, options)
        return biased(len(options) if right is None else right, len(options))

    with FakeServer(answer) as server, Linker(index, server.url) as linker:
        assert [linker.reliability.choice.evidence(biased(right, 5)).argmax() for right in range(6)] == list(range(6))


def test_the_weight_is_measured_once_for_a_model_and_an_index(index, toy_index, knows, cache):
    def questions_to_measure(folder, **options):
        server.questions.clear()
        with Linker(folder, server.url, **options) as linker:
            return linker.reliability, len(server.questions)

    with FakeServer(knows) as server:
        measured, count = questions_to_measure(index)
        assert FEWEST <= count < QUESTIONS
        assert questions_to_measure(index) == (measured, 0)
        for path in cache.glob("reliability/*.json"):
            path.write_bytes(path.read_bytes()[:9])
        assert questions_to_measure(index) == (measured, count)
        assert questions_to_measure(toy_index)[1]
        assert questions_to_measure(index, k=1)[1]
        server.models = [{"id": "another-model"}]
        assert questions_to_measure(index)[1]


@pytest.mark.usefixtures("quick_builds")
@pytest.mark.parametrize("synonyms", [True, False])
def test_a_small_ontology_still_tells_a_good_model_from_a_random_one(toy_ontology, tmp_path, synonyms):
    concepts = {key: c if synonyms else c._replace(synonyms=()) for key, c in toy_ontology.concepts.items()}
    folder = build_index(replace(toy_ontology, concepts=concepts), tmp_path / "index").folder
    for answer, heeded in ((by_synonyms(toy_ontology), True), (random_option, False)):
        with FakeServer(answer, models=[{"id": str(heeded)}]) as server, Linker(folder, server.url) as linker:
            assert (linker.reliability.weight > 0) == heeded


def test_votes_do_not_depend_on_batching_and_leave_no_text_in_the_cache(index, knows, cache):
    with FakeServer(knows) as server, Linker(index, server.url) as linker:
        assert linker.link_batch([Note("", text) for text in NOTES]) == [linker.link(text) for text in NOTES]
    assert not any(b"stairs" in path.read_bytes() for path in cache.rglob("*") if path.is_file())


def test_the_model_sees_the_sentence_its_heading_and_sorted_options_once(index):
    with FakeServer() as server, Linker(index, server.url, ask="all") as linker:
        linker.link_batch([Note("", "Quentin came in.\nEYES: Blue irides. Mild ptosis is seen today.")] * 3)
    ((mention, sentence, options),) = [question for question in server.questions if "ptosis" in question[0]]
    assert mention in sentence == "EYES: Mild ptosis is seen today"
    assert "Ptosis" in options
    assert list(options) == sorted(options)


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("Went home. She has no ataxia as it is. The end.", "She has no ataxia as it is"),
        ("GAIT: There is ataxia.", "GAIT: There is ataxia"),
        ("GAIT: ataxia", "GAIT: ataxia"),
    ],
)
def test_the_sentence_keeps_the_small_words_at_its_edges(toy_index, text, sentence):
    with FakeServer() as server, Linker(toy_index, server.url, ask="all") as linker:
        linker.link_batch([Note("", "It is as it was"), Note("", text), Note("", "and so on")])
    assert [question[1] for question in server.questions] == [sentence]


@pytest.mark.parametrize("given_spans", [False, True])
def test_asking_about_all_takes_the_pick_as_it_is(index, given_spans):
    def unlikely(mention, sentence, options):
        return None if mention == "scoliosis" else next(at for at, o in enumerate(options) if o != "Ataxia")

    note = Note("", "Has ataxia. Has scoliosis.", (Mention(None, spans=((4, 10),)), Mention(None, spans=((16, 25),))))
    with FakeServer(unlikely, confidence=0.3) as server, Linker(index, server.url, ask="all") as linker:
        (found,) = linker.link_batch([note], given_spans)
    options = {mention: options for mention, _, options in server.questions}
    assert set(options) == {"ataxia", "scoliosis"}
    assert labels(found) == [next(o for o in options["ataxia"] if o != "Ataxia"), *[None] * given_spans]
    assert (found[0].decided_by, found[0].score) == ("model", 0.3)
    assert (linker.usage["asked"], linker.usage["changed"], linker.describe()["model_weight"]) == (2, 2, None)


def test_extraction_adds_a_span_that_the_finder_passed_over(index, knows):
    phrase = "eyes drifting sideways whenever reading or watching films"
    text = f"Has {phrase}. She has ataxia."

    def write(prompt, pattern):
        return next(answer for answer in (f"{phrase}.", "none.") if re.fullmatch(pattern, answer))

    def answer(mention, sentence, options):
        return 0 if mention == phrase else knows(mention, sentence, options)

    with FakeServer(answer, write=write) as server:
        with Linker(index, server.url) as linker:
            assert labels(linker.link(text)) == ["Ataxia"]
        with Linker(index, server.url, extract=True) as linker:
            found = linker.link(text)
            assert linker.link("") == []
    assert [(m.text, m.decided_by) for m in found] == [(phrase, "model"), ("ataxia", "scorer")]


@pytest.mark.parametrize("measured", [False, True])
def test_a_failing_server_stops_the_run(index, knows, cache, measured):
    with FakeServer(knows) as server, Linker(index, server.url) as linker:
        assert not measured or linker.reliability
        server.fault = lambda path, body: (400, {"error": {"message": "no"}})
        with pytest.raises(ModelError):
            linker.link(NOTES[0])
        assert len(list(cache.glob("reliability/*.json"))) == measured
        server.fault = None
        assert labels(linker.link("She has ataxia.")) == ["Ataxia"]


def outcomes(mentions):
    return [(m.label, m.status, m.subject, m.decided_by) for m in mentions]


@pytest.mark.parametrize("given_spans", [False, True])
@pytest.mark.parametrize(
    ("reading", "status", "subject"),
    [
        ("absent", "absent", "patient"),
        ("uncertain", "uncertain", "patient"),
        ("hypothetical", "hypothetical", "patient"),
        ("someone else", "present", "family"),
    ],
)
def test_a_model_that_reads_well_changes_a_sure_status(index, knows, reading, status, subject, given_spans):
    note = Note("", "Exam:\nToday there is ataxia.", (Mention(None, spans=((21, 27),)),))
    with FakeServer(reads=by_frames(knows, lambda *_: reading)) as server, Linker(index, server.url) as linker:
        assert outcomes(*linker.link_batch([note], given_spans)) == [("Ataxia", status, subject, "model")]
        assert ("Exam: Today there is [ataxia].", "Ataxia") in server.claims
        assert linker.usage["changed"] == 1


def test_a_model_that_reads_well_lifts_a_denial_and_its_cue(index, knows):
    with FakeServer(reads=by_frames(knows)) as server, Linker(index, server.url) as linker:
        found = linker.link("No ataxia.")
    assert (outcomes(found), found[0].cue) == ([("Ataxia", "present", "patient", "model")], None)


def test_a_concept_that_is_not_meant_goes_unless_its_span_was_given(index, knows):
    note = Note("", "Today there is ataxia.", (Mention(None, spans=((15, 21),)),))
    with FakeServer(reads=by_frames(knows, lambda *_: "not meant")) as server, Linker(index, server.url) as linker:
        assert linker.link_batch([note]) == [[]]
        assert outcomes(*linker.link_batch([note], given_spans=True)) == [("Ataxia", "present", "patient", "scorer")]


def test_a_bare_no_makes_no_finding_absent(index, knows):
    reads = by_frames(knows, lambda *_: "absent")

    def yes_or_no(text, label):
        return "present" if reads(text, label) == "present" else [0.02, *[0.196] * 5]

    with FakeServer(reads=yes_or_no) as server, Linker(index, server.url) as linker:
        assert linker.reliability.why_not.weight == 0 < linker.reliability.whether.weight
        assert [mention for found in linker.link_many(NOTES) for mention in found] == []


def test_a_promising_span_below_the_threshold_is_asked_about_and_lifted(index, knows):
    text = "Today there is ataxia."
    assert Linker(index, "reader", threshold=0.995).link(text) == []
    with FakeServer(reads=by_frames(knows)) as server, Linker(index, server.url, threshold=0.995) as linker:
        assert outcomes(linker.link(text)) == [("Ataxia", "present", "patient", "model")]


def test_no_vote_brings_back_what_the_user_left_out(index, knows):
    settings = {"never_link": ["ataxia"], "skip_sections": ["Plan"]}
    with FakeServer(knows, reads=by_frames(knows)) as server, Linker(index, server.url, **settings) as linker:
        assert linker.link("She has ataxia.\nPlan: scoliosis.") == []


def test_the_quiz_is_shortest_for_a_model_that_knows_nothing(index, knows):
    counts = []
    for name, answer, reads in (("random", random_option, random_reading), ("knows", knows, by_frames(knows))):
        with FakeServer(answer, reads=reads, models=[{"id": name}]) as server, Linker(index, server.url) as linker:
            assert all((worth.skill > 0.9) == (name == "knows") for worth in linker.reliability)
            counts.append((len(server.questions), len(server.claims)))
    assert sum(counts[0]) < sum(counts[1])
    assert max(counts[1]) < QUESTIONS


def test_the_quiz_has_every_reading_and_true_answers_from_its_start(hpo_index, knows):
    quiz = quiz_for(Cascade(hpo_index), 5)
    assert {reading for _, reading in quiz.claims[:FEWEST]} == set(range(len(READINGS)))
    for claim, reading in quiz.claims:
        assert (knows(claim.mention, "", [claim.label]) is None) == (READINGS[reading] == "not meant")
    assert all(each.question.mention in each.question.sentence for each in quiz.choices)


@pytest.mark.parametrize("parent", [object, Model])
def test_a_model_without_the_second_question_still_votes_on_the_first(index, knows, parent):
    with FakeServer(knows) as server:
        served = open_model(server.url)

        class Chooser(parent):
            name, choose = "chooser", staticmethod(served.choose)

        linker = Linker(index, Chooser())
        assert linker.reliability.choice.weight > 0 == linker.reliability.whether.weight
        server.answer = lambda *_: None
        assert linker.link("He has a weak grip.") == []
    assert server.claims == []


@pytest.mark.parametrize("ask", ["unsure", "all"])
def test_no_vote_doubts_the_concept_of_a_typed_id_or_a_measurement(index, knows, ask):
    with FakeServer(knows, reads=by_frames(knows, lambda *_: "not meant")) as server:
        linker = Linker(index, server.url, ask=ask)
        assert ask == "all" or linker.reliability.weight
        server.answer = lambda *_: None
        found = linker.link("Coded as HP:0001250.\nHead circumference -3.5 SD.")
    assert [(m.label, m.decided_by) for m in found] == [("Seizure", "id"), ("Microcephaly", "measurement")]
