import asyncio
import json
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from ontolink import Note
from ontolink.errors import ModelError
from ontolink.records import RESULT_FIELDS
from ontolink.servers.batching import BATCH_CHARS, Batcher
from ontolink.servers.rest import service
from ontolink.servers.web import MAX_REQUEST_BYTES, Access, listen
from tests.serving import TOKEN, address_in, client_of, running, started

SECRET = "Zebedee"
REQUEST = {"notes": [{"id": "a", "text": f"{SECRET} has ptosis."}]}


@pytest.fixture(scope="module")
def client(toy_linker):
    with running(service(toy_linker, Access(TOKEN, ("linker.test",)))) as url, client_of(url) as client:
        yield client


@pytest.fixture
def batches(toy_linker, monkeypatch):
    """The texts of each batch that is linked. Two texts make it fail."""
    seen, link_batch = [], toy_linker.link_batch

    def watched(notes, given_spans=False):
        seen.append(texts := [note.text for note in notes])
        if "model down" in texts:
            raise ModelError("The model cannot be reached.")
        if f"{SECRET} crashes" in texts:
            raise ValueError(texts)
        return link_batch(notes, given_spans)

    monkeypatch.setattr(toy_linker, "link_batch", watched)
    return seen


def expected(linker, text):
    return [mention.to_dict() for mention in linker.link(text)]


def test_notes_come_back_in_order_with_their_ids(client, toy_linker):
    notes = [
        {"id": "a", "text": "🙂 Ptosis. No seizures."},
        {"id": 7, "text": "", "patient_id": "p1", "date": "2024-03-01", "ward": "B"},
        {"text": "Her uncle has ataxia."},
    ]
    first, _, third = (expected(toy_linker, note["text"]) for note in notes)
    assert [(m["label"], m["status"]) for m in first] == [("Ptosis", "present"), ("Seizure", "absent")]
    assert client.post("/link", json={"notes": notes}).json()["notes"] == [
        {"id": "a", "mentions": first},
        {"id": 7, "patient_id": "p1", "date": "2024-03-01", "mentions": []},
        {"id": "3", "mentions": third},
    ]
    assert client.post("/link", json={"notes": []}).json() == {"notes": []}


def test_given_spans(client):
    note = {"text": "Ptosis and ataxia.", "mentions": [{"spans": [[11, 17]]}]}
    [linked] = client.post("/link", json={"notes": [note], "given_spans": True}).json()["notes"]
    assert [mention["label"] for mention in linked["mentions"]] == ["Ataxia"]


def test_search_and_look_up(client):
    found = client.post("/search", json={"phrase": "seizure", "k": 2}).json()["candidates"]
    assert [each["label"] for each in found] == ["Seizure", "Febrile seizure"]
    concept = client.get("/concepts/toy_0000004").json()
    assert concept["definition"].startswith("A sudden episode")
    assert concept["parents"] == [{"concept_id": "TOY:0000003", "label": "Abnormality of the nervous system"}]
    assert concept["children"] == [{"concept_id": "TOY:0000005", "label": "Febrile seizure"}]
    assert client.get("/concepts/TOY:0000901").json()["label"] == "Ataxia"
    assert client.get("/concepts/TOY:9999999").status_code == 404
    assert client.get("/info").json()["ontology"] == "toy"


def test_openapi_describes_the_routes_the_token_and_a_mention(client):
    document = client.get("/openapi.json", headers={"authorization": ""}).json()
    assert set(document["paths"]) == {"/link", "/search", "/concepts/{concept_id}", "/info", "/health"}
    assert document["paths"]["/link"]["post"]["security"] == [{"HTTPBearer": []}]
    assert tuple(document["components"]["schemas"]["Mention"]["properties"]) == RESULT_FIELDS
    assert client.get("/docs").status_code == 404


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"authorization": ""}, 401),
        ({"authorization": f"Bearer {TOKEN}x"}, 401),
        ({"authorization": f"Basic {TOKEN}"}, 401),
        ({"authorization": "Bearer é".encode()}, 401),
        ({"origin": "http://elsewhere.test"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"origin": "null"}, 403),
        ({"host": "elsewhere.test"}, 400),
        ({"host": "elsewhere.test", "origin": "http://elsewhere.test"}, 400),
        ({"host": "localhost:9000", "origin": "http://localhost:9000"}, 200),
        ({"host": "linker.test"}, 200),
    ],
)
def test_who_may_ask(client, headers, status):
    assert client.post("/link", json=REQUEST, headers=headers).status_code == status


def test_a_large_request_is_refused_with_or_without_its_length(client):
    chunks = [b" " * 2**20] * (MAX_REQUEST_BYTES // 2**20 + 1)
    for content in b"".join(chunks), iter(chunks):
        assert client.post("/link", content=content, headers={"content-type": "application/json"}).status_code == 413


@pytest.mark.parametrize(
    "body",
    [
        f'{{"notes": [{{"text": "{SECRET}"',
        json.dumps({"text": SECRET}),
        json.dumps({"notes": [SECRET]}),
        json.dumps({"notes": [{"id": "a", "note": SECRET}]}),
        json.dumps({"notes": [{"id": "a", "text": f"{SECRET} \ud800"}]}),
        json.dumps({"notes": [{"id": "\ud800", "text": SECRET}]}),
        json.dumps({"notes": [], "\ud800": SECRET}),
        json.dumps({"notes": [{"text": SECRET, "mentions": [{"spans": [[0, 99]]}]}], "given_spans": True}),
        pytest.param("[" * 100_000, id="nested"),
    ],
)
def test_a_bad_request_is_explained_without_its_text(client, body):
    refusal = client.post("/link", content=body, headers={"content-type": "application/json"})
    assert refusal.status_code in (400, 422)
    assert refusal.json()["detail"]
    assert SECRET not in refusal.text


def test_a_note_in_another_language_is_refused_by_its_id(client):
    german = "Der Patient hat keine Ataxie und auch kein Fieber. Er ist seit drei Tagen nicht mehr in der Klinik."
    refusal = client.post("/link", json={"notes": [*REQUEST["notes"], {"id": 0, "text": german}]})
    assert refusal.status_code == 422
    assert refusal.json()["detail"].startswith("note '0': the text is not English")


def test_a_fault_shows_no_note_text(client, batches, caplog):
    caplog.set_level("DEBUG")
    failed = client.post("/link", json={"notes": [{"text": f"{SECRET} crashes"}]})
    assert failed.status_code == 500
    assert "ValueError" in caplog.text
    assert SECRET not in failed.text + caplog.text
    assert client.post("/link", json={"notes": [{"text": "model down"}]}).status_code == 502
    assert client.post("/link", json=REQUEST).status_code == 200


def test_32_clients_at_once_get_their_own_answers(client, toy_linker):
    findings = ["ptosis", "no ataxia", "a cleft palate", "possible seizures", "fever and anemia"]
    texts = [f"{'Seen today. ' * (number % 7)}Visit {number}: {findings[number % 5]}." for number in range(96)]

    def link(text):
        return client.post("/link", json={"notes": [{"id": text, "text": text}]}).json()["notes"]

    with ThreadPoolExecutor(32) as clients:
        answers = list(clients.map(link, texts))
    assert answers == [[{"id": text, "mentions": expected(toy_linker, text)}] for text in texts]


def link_together(linker, *requests):
    async def gathered():
        batcher = Batcher(linker)
        calls = (batcher.link([Note("", text) for text in texts]) for texts in requests)
        return await asyncio.gather(*calls, return_exceptions=True)

    return asyncio.run(gathered())


def test_waiting_requests_share_a_batch_and_fail_alone(toy_linker, batches):
    first, second, third = link_together(toy_linker, ["Ptosis."], ["model down"], ["Ataxia.", "Fever."])
    assert batches[0] == ["Ptosis.", "model down", "Ataxia.", "Fever."]
    assert isinstance(second, ModelError)
    assert [mention.label for [mention] in first + third] == ["Ptosis", "Ataxia", "Fever"]


def test_a_large_request_lets_others_in(toy_linker, batches):
    long = "Ptosis." + " " * BATCH_CHARS
    large, _ = link_together(toy_linker, [long] * 3, ["Fever."])
    assert batches == [[long], ["Fever."], [long], [long]]
    assert len(large) == 3


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_the_command_makes_a_token_logs_no_text_and_stops_at_ctrl_c(toy_index):
    with started("serve", "--port", 0, "--fast", "--index", toy_index) as (process, printed):
        assert address_in(printed).startswith("http://127.0.0.1:")
        with client_of(address_in(printed), re.search(r"Token: (\S{32})", printed)[1]) as client:
            assert client.post("/link", json=REQUEST).json()["notes"][0]["mentions"][0]["label"] == "Ptosis"
            assert client.post(f"/link?{SECRET}", json={"notes": SECRET}).status_code == 422
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60) == ("", "")
        assert process.returncode == 0


def test_a_port_in_use_and_a_bad_token_are_explained(run, monkeypatch):
    with listen("127.0.0.1", 0) as taken:
        status, _, message = run("serve", "--port", taken.getsockname()[1])
    assert (status, "Choose another with --port" in message) == (1, True)
    monkeypatch.setenv("ONTOLINK_TOKEN", "two words")
    assert "ASCII without spaces" in run("serve", "--port", 0)[2]


@pytest.mark.parametrize("command", [["serve"], ["mcp"], ["review", "--labels", "unused.jsonl"]])
def test_without_the_extra_one_line_names_it(run, monkeypatch, command):
    for module in ("fastapi", "uvicorn", "mcp"):
        monkeypatch.setitem(sys.modules, module, None)
    status, _, message = run(*command)
    assert (status, message.count("\n"), "[serve]" in message) == (1, 1, True)
