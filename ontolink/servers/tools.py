"""Linking, search and look-up as tools of the Model Context Protocol."""

from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from ontolink import __version__
from ontolink.errors import InputError, OntolinkError, withholding_text
from ontolink.linker.linker import Linker
from ontolink.servers import concepts
from ontolink.servers.schemas import Count, Mentions, Name, Phrase, SearchAnswer, Text

_INSTRUCTIONS = """Maps clinical text to the concepts of one ontology, which is HPO unless the user chose another.
Every ID that these tools give exists. Do not recall IDs from memory: find them with link or search, and check them
with look_up."""


def tool_server(open_linker: Callable[[], Linker]) -> MCPServer:
    """The linker is opened while the server already answers, since clients give up on one that is slow to start."""
    opening: Future[Linker]

    @asynccontextmanager
    async def lifespan(_: MCPServer) -> AsyncIterator[None]:
        nonlocal opening
        with ThreadPoolExecutor(1) as thread:
            opening = thread.submit(open_linker)
            yield
        opening.result().close()

    @contextmanager
    def linker() -> Iterator[Linker]:
        """The SDK logs the message of any error but a ToolError."""
        try:
            with withholding_text("in an MCP tool"):
                yield opening.result()
        except (OntolinkError, OSError) as error:
            raise ToolError(str(error)) from None

    server = MCPServer("ontolink", instructions=_INSTRUCTIONS, version=__version__, lifespan=lifespan, log_level=None)
    tool = server.tool(annotations=ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False))

    @tool
    def link(text: Text) -> Mentions:
        """Find the clinical findings in a note and link each to a concept.

        The patient has a finding only if its status is "present" and its subject is "patient". The score is the
        probability that the concept is right, and the candidates are the other concepts that were considered.
        """
        with linker() as opened:
            return Mentions(mentions=[mention.to_dict() for mention in opened.link(text)])

    @tool
    def search(phrase: Phrase, k: Count = 5) -> SearchAnswer:
        """List the concepts whose names are nearest to a phrase, the nearest first. The score is a similarity."""
        with linker() as opened:
            return SearchAnswer(candidates=opened.search(phrase, k))

    @tool
    def look_up(concept_id: Name) -> concepts.ConceptDetails:
        """Give the label, definition, synonyms, parents and children of a concept, from an ID such as HP:0001250.

        An old ID gives the concept that replaced it.
        """
        with linker() as opened:
            if found := concepts.look_up(opened.index, concept_id):
                return found
            raise InputError(f"No live concept of {opened.index.manifest['ontology']} has this ID. Use search.")

    return server
