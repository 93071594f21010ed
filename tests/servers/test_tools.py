import asyncio
import os

import pytest
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from ontolink.servers.tools import tool_server
from tests.serving import COMMAND

SECRET = "Zebedee"


def called(server, *calls):
    """The server's tools, and the result of each call."""

    async def session():
        async with Client(server) as client:
            return (await client.list_tools()).tools, [await client.call_tool(*call) for call in calls]

    return asyncio.run(session())


@pytest.mark.slow
def test_the_command_serves_the_sdks_client(toy_index, toy_linker, tmp_path):
    text = f"{SECRET} has ptosis 🙂, and no seizures."
    arguments = [*COMMAND[1:], "mcp", "--index", str(toy_index), "--model", "none"]
    with (tmp_path / "log").open("w") as log:
        tools, (linked, found, concept, unknown, wrong) = called(
            stdio_client(StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ)), log),
            ("link", {"text": text}),
            ("search", {"phrase": "ataxia", "k": 1}),
            ("look_up", {"concept_id": "TOY:0000004"}),
            ("look_up", {"concept_id": "TOY:9999999"}),
            ("link", {"text": [SECRET]}),
        )
    assert [tool.name for tool in tools] == ["link", "search", "look_up"]
    assert all(tool.description and tool.output_schema and tool.annotations.read_only_hint for tool in tools)
    assert linked.structured_content == {"mentions": [mention.to_dict() for mention in toy_linker.link(text)]}
    assert [each["concept_id"] for each in found.structured_content["candidates"]] == ["TOY:0000006"]
    assert concept.structured_content["children"] == [{"concept_id": "TOY:0000005", "label": "Febrile seizure"}]
    assert (unknown.is_error, wrong.is_error) == (True, True)
    assert "No live concept" in unknown.content[0].text
    assert SECRET not in (tmp_path / "log").read_text()


def test_a_fault_shows_no_note_text(toy_linker, monkeypatch, caplog):
    monkeypatch.setattr(toy_linker, "link", int)
    _, [failed] = called(tool_server(lambda: toy_linker), ("link", {"text": SECRET}))
    assert failed.is_error
    assert "ValueError" in failed.content[0].text
    assert SECRET not in failed.content[0].text + caplog.text


def test_a_wrong_index_fails_at_the_start(run, tmp_path):
    status, _, message = run("mcp", "--index", tmp_path)
    assert (status, "is not an index" in message) == (1, True)
