"""What the server back end does when a server misbehaves."""

import contextlib
import math
import threading
import traceback

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink.errors import ModelError
from ontolink.llm import READINGS, Claim, Question, connection, open_model
from tests.fake_server import FakeServer, completion

SECRET = "Quillfeather"
QUESTION = Question("fits", f"{SECRET} had fits.", ("Fever", "Seizure", "Tremor"))


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(connection, "FIRST_WAIT_SECONDS", 0.001)
    for variable in (*connection.KEY_VARIABLES, "ONTOLINK_TIMEOUT", "ONTOLINK_CONCURRENCY"):
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture
def server():
    with FakeServer() as server:
        yield server


@pytest.fixture
def model(server):
    with contextlib.closing(open_model(server.url)) as model:
        server.requests.clear()
        yield model


def numbered(count):
    """Questions of several sizes, each with its own number among the options."""
    return [Question(str(n), "x", (*["no"] * (n % 4), str(n))) for n in range(count)]


def oracle(mention, sentence, options):
    return options.index(mention)


def picks(votes):
    return [vote.index(max(vote)) for vote in votes]


@pytest.mark.parametrize("batches", [True, False])
def test_answers_come_back_in_order_and_each_question_is_asked_once(batches):
    with FakeServer(oracle, batches=batches) as server:
        model = open_model(server.url)
        server.requests.clear()
        assert picks(model.choose(numbered(128) * 2)) == [n % 4 for n in range(128)] * 2
    assert len(server.questions) == 128
    assert len(server.requests) == (8 if batches else 128)
    assert {body["max_tokens"] for _, _, body in server.requests} == {1}


def test_requests_are_concurrent_up_to_the_limit(monkeypatch):
    monkeypatch.setenv("ONTOLINK_CONCURRENCY", "4")
    together, threads = threading.Barrier(4, timeout=30), set()

    def answer(*_):
        threads.add(threading.current_thread())
        return together.wait() * 0

    with FakeServer(answer) as server:
        assert len(open_model(server.url).choose(numbered(12))) == 12
    assert len(threads) == 4


def test_several_servers_share_the_load_and_cover_for_each_other():
    with FakeServer(oracle) as one, FakeServer(oracle) as other:
        model = open_model(f"{one.url}, {other.url.removesuffix('v1')}")
        votes = model.choose(numbered(128))
        assert len(one.questions) == len(other.questions) == 64
        other.fault = lambda path, body: FakeServer.DROP
        assert model.choose(numbered(128)) == votes


def test_servers_of_different_models_are_refused_and_have_different_names(server):
    with FakeServer(models=[{"id": "fake-model", "root": "other/weights"}]) as other, FakeServer() as twin:
        with pytest.raises(ModelError, match="same model"):
            open_model(f"{server.url},{other.url}")
        assert len({open_model(each.url).name for each in (server, other, twin)}) == 3


@pytest.mark.parametrize("text", ["Hello!", "A", "", "qzx"])
def test_a_server_that_ignores_constraints_is_refused_before_it_sees_a_note(server, text):
    server.fault = lambda path, body: body and (200, {"choices": [completion(text, {text: 1})]})
    with FakeServer() as honest, pytest.raises(ModelError, match="ignores the constraint"):
        open_model(f"{honest.url},{server.url}")


@pytest.mark.parametrize(
    "response",
    [
        {"choices": [completion("qzx7")], "prompt_text": "Say hello.<|im_start|>assistant\n<think>\n"},
        {"choices": [{"message": {"content": None, "reasoning": "The user"}, "finish_reason": "length"}]},
        {"choices": [completion(None, finish_reason="length")]},
    ],
    ids=["no reasoning parser", "a reasoning parser", "gpt-oss"],
)
def test_a_model_that_must_think_first_is_refused_for_that(server, response):
    server.fault = lambda path, body: body and (200, response)
    with pytest.raises(ModelError, match="always thinks"):
        open_model(server.url)
    assert server.requests[-1][2]["return_prompt_text"]


def test_only_a_claim_without_a_sure_yes_is_asked_why_not(server, model):
    server.reads = lambda text, label: label
    votes = model.judge([Claim("", "", "x", "", reading) for reading in READINGS * 2])
    assert votes == [pytest.approx([0.98 if at == right else 0.004 for at in range(6)]) for right in [*range(6)] * 2]
    assert [len(body["messages"]) for _, _, body in server.requests] == [6, 5]


@pytest.mark.parametrize("text", ["Maybe", "Yes.", "A", ""])
def test_an_answer_to_a_claim_that_is_not_an_option_stops_the_run(server, model, text):
    server.fault = lambda path, body: (200, {"choices": [completion(text, {"Yes": 0.9})]})
    with pytest.raises(ModelError, match="not one of its options"):
        model.judge([Claim("", "", "fits", "", "Seizure")])


@pytest.mark.parametrize("text", ["E", "HP:0001250", "A.", "AB", "a", "", None])
def test_an_answer_that_is_not_an_option_stops_the_run(server, model, text):
    server.fault = lambda path, body: (200, {"choices": [completion(text, {"A": 0.9})]})
    with pytest.raises(ModelError, match="not one of its options"):
        model.choose([QUESTION])


def test_a_finished_text_outside_its_pattern_stops_the_run(model):
    with pytest.raises(ModelError, match="does not match"):
        model.generate(["An ID?"], patterns=["X:[0-9]"], max_tokens=9)


def test_options_missing_from_the_top_logprobs_share_what_is_left(server, model):
    server.fault = lambda path, body: (200, {"choices": [completion("B", {"B": 0.6, "A": 0.3}, "length")]})
    assert model.choose([QUESTION]) == [pytest.approx((0.3, 0.6, 0.05, 0.05))]


def test_a_passing_failure_is_retried(server, model):
    failures = [(503, {}), FakeServer.DROP, (429, {}, {"Retry-After": "0"})]
    server.fault = lambda path, body: failures.pop() if failures else None
    assert picks(model.choose([QUESTION])) == [0]


@pytest.mark.parametrize(
    ("fault", "attempts", "message"),
    [
        ((500, {"error": SECRET}), 4, "HTTP 500"),
        ((400, {"error": SECRET}), 1, "HTTP 400"),
        ((400, {"error": {"message": SECRET, "param": "input_tokens"}}), 1, "max-model-len"),
        ((400, {"error": {"message": SECRET, "param": "temperature"}}), 1, "value of `temperature`"),
        ((400, {"error": {"param": SECRET}}), 1, "HTTP 400"),
        ((401, {}), 1, "ONTOLINK_API_KEY"),
        ((200, SECRET.encode()), 4, "other than JSON"),
        ((200, {"choices": SECRET}), 1, "not a complete chat completion"),
        ((200, {"choices": [completion("A", {"A": 1}, "abort")]}), 1, "not a complete chat completion"),
        ((200, {"choices": [completion("A")]}), 1, "logprobs"),
        (FakeServer.DROP, 4, "broke off"),
    ],
)
def test_a_lasting_failure_is_a_model_error_without_note_text(server, model, fault, attempts, message):
    server.fault = lambda path, body: fault
    with pytest.raises(ModelError, match=message) as caught:
        model.choose([QUESTION])
    assert len(server.requests) == attempts
    assert SECRET not in "".join(traceback.format_exception(caught.value))


def test_a_failure_leaves_the_remaining_questions_unasked(server, model):
    server.fault = lambda path, body: (500, {})
    with pytest.raises(ModelError):
        model.choose(numbered(5000))
    assert len(server.requests) < 60


def test_a_silent_server_times_out(server, monkeypatch):
    monkeypatch.setenv("ONTOLINK_TIMEOUT", "0.2")
    released = threading.Event()
    server.fault = lambda path, body: released.wait(30) and FakeServer.DROP
    with pytest.raises(ModelError, match=r"did not answer in 0\.2 seconds"):
        open_model(server.url)
    released.set()


def test_a_server_that_is_gone_is_named():
    with FakeServer() as server:
        pass
    with pytest.raises(ModelError, match=f"{server.url} cannot be reached"):
        open_model(server.url)


def test_notes_go_neither_to_a_proxy_nor_after_a_redirect(server, monkeypatch):
    with FakeServer() as elsewhere:
        for variable in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
            monkeypatch.setenv(variable, elsewhere.url.removesuffix("/v1"))
        for variable in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(variable, raising=False)
        model = open_model(server.url)
        server.fault = lambda path, body: (307, {}, {"Location": f"{elsewhere.url}/chat/completions"})
        with pytest.raises(ModelError, match="redirect"):
            model.choose([QUESTION])
    assert elsewhere.requests == []


@pytest.mark.parametrize(
    ("variable", "sent"), [("ONTOLINK_API_KEY", "Bearer k1"), ("VLLM_API_KEY", "Bearer k1"), ("OPENAI_API_KEY", None)]
)
def test_the_key_comes_from_the_environment(server, monkeypatch, variable, sent):
    monkeypatch.setenv(variable, "k1\n")
    assert "k1" not in open_model(server.url).name
    assert {headers.get("Authorization") for _, headers, _ in server.requests} == {sent}


@pytest.mark.parametrize(
    "url", ["http://", "http://[", "{url},", "{url},ftp://127.0.0.1", "{url}?key=hunter2", "http://me:hunter2@{host}"]
)
def test_a_bad_url_is_refused_without_being_quoted(server, url):
    with pytest.raises(ModelError, match="URL") as caught:
        open_model(url.format(url=server.url, host=server.url.removeprefix("http://")))
    assert "hunter2" not in str(caught.value)
    assert server.requests == []


@pytest.mark.parametrize("value", ["0", "-1", "soon", "nan", "inf"])
def test_a_bad_setting_is_named(server, monkeypatch, value):
    monkeypatch.setenv("ONTOLINK_TIMEOUT", value)
    with pytest.raises(ModelError, match="ONTOLINK_TIMEOUT"):
        open_model(server.url)


@pytest.mark.slow
def test_the_model_and_the_adapter_are_chosen_by_name(server, choice_adapter):
    def asked_of(model):
        model.choose([QUESTION])
        model.judge([Claim("", "", "fits", "", "Seizure")])
        model.generate(["Hello?"], max_tokens=2)
        choice, *others = [body["model"] for _, _, body in server.requests[-4:]]
        return [choice, *set(others)]

    with pytest.raises(ModelError, match="--lora-modules second="):
        open_model(server.url, adapter=choice_adapter)
    server.models = [{"id": "second", "parent": "base"}, {"id": "base"}, {"id": "large"}]
    assert asked_of(open_model(server.url)) == ["base", "base"]
    assert asked_of(open_model(server.url, adapter=choice_adapter)) == ["second", "base"]
    assert asked_of(open_model(f"{server.url}#large")) == ["large", "large"]
    with pytest.raises(ModelError, match="It serves second, base, large"):
        open_model(f"{server.url}#small")


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


def mostly(strategy):
    return st.integers(0, 11).flatmap(lambda roll: JSON if roll == 11 else strategy)


def record(**fields):
    return mostly(st.fixed_dictionaries({name: mostly(value) for name, value in fields.items()}))


TOKEN = st.sampled_from(["A", "B", " B", "D", "E", "", "HP:1"])
ENTRY = {"token": TOKEN, "logprob": st.floats(-20, 0) | st.floats()}
FIRST_TOKEN = record(**ENTRY, top_logprobs=st.lists(record(**ENTRY), max_size=4))
CHOICE = record(
    message=record(content=TOKEN),
    finish_reason=st.sampled_from(["stop", "length"]),
    logprobs=record(content=st.lists(FIRST_TOKEN, min_size=1, max_size=1)),
)


def test_any_answer_gives_a_probability_for_each_option_or_a_model_error(server, model):
    outcomes = set()

    @settings(derandomize=True, deadline=None, max_examples=400)
    @given(record(choices=st.lists(CHOICE, min_size=1, max_size=1)))
    def check(response):
        server.fault = lambda path, body: (200, response)
        try:
            (vote,) = model.choose([QUESTION])
        except ModelError:
            outcomes.add("refused")
        else:
            outcomes.add("read")
            assert response["choices"][0]["message"]["content"].strip() in set("ABCD")
            assert len(vote) == 4
            assert min(vote) >= 0
            assert math.isclose(sum(vote), 1)

    check()
    assert outcomes == {"refused", "read"}
