"""The REST service."""

from typing import Any

from fastapi import APIRouter, FastAPI, HTTPException, Response, Security
from fastapi.security import HTTPBearer

from ontolink.linker.linker import Linker
from ontolink.records import Mention, Note, result_record
from ontolink.servers.batching import Batcher
from ontolink.servers.concepts import ConceptDetails, look_up
from ontolink.servers.schemas import Failure, LinkAnswer, LinkRequest, NoteToLink, SearchAnswer, SearchRequest
from ontolink.servers.web import MAX_REQUEST_BYTES, Access, answer, make_app

_FAILURES: dict[int | str, dict[str, Any]] = {
    401: {"model": Failure, "description": "The token is missing or wrong."},
    413: {"description": f"The request is over {MAX_REQUEST_BYTES >> 20} MiB."},
    422: {"model": Failure, "description": "The request cannot be used as it is."},
    502: {"model": Failure, "description": "The language model failed or cannot be reached."},
}


def service(linker: Linker, access: Access) -> FastAPI:
    app = make_app(
        access,
        public=("/health", "/openapi.json"),
        title="ontolink",
        summary="Finds clinical findings in notes and links them to ontology concepts.",
        generate_unique_id_function=lambda route: route.name,
    )
    # `make_app` checks the token. This only declares it in the OpenAPI document.
    routes = APIRouter(dependencies=[Security(HTTPBearer(auto_error=False))], responses=_FAILURES)
    batcher, description = Batcher(linker), linker.describe()

    @routes.post("/link", response_model=LinkAnswer)
    async def link(request: LinkRequest) -> Response:
        """Find and link the findings of each note. The notes come back in order, without their text."""
        notes = [_note(sent, number) for number, sent in enumerate(request.notes, 1)]
        found = await batcher.link(notes, request.given_spans)
        linked = [
            {
                "id": note.id,
                **sent.model_dump(include={"id", "patient_id", "date"}, exclude_none=True),
                "mentions": list(map(result_record, mentions)),
            }
            for note, sent, mentions in zip(notes, request.notes, found, strict=True)
        ]
        return answer({"notes": linked})

    @routes.post("/search", response_model=SearchAnswer)
    async def search(request: SearchRequest) -> Response:
        """The concepts whose names are nearest to a phrase. It is a POST so that no proxy logs the phrase."""
        return answer({"candidates": await batcher.call(linker.search, request.phrase, request.k)})

    @routes.get("/concepts/{concept_id:path}", responses={404: {"model": Failure}})
    def concept(concept_id: str) -> ConceptDetails:
        """A concept's definition, synonyms, parents and children. An old ID gives the concept that replaced it."""
        if found := look_up(linker.index, concept_id):
            return found
        raise HTTPException(404, f"No live concept of {description['ontology']} has this ID.")

    @routes.get("/info")
    async def info() -> dict[str, Any]:
        """The version, ontology release, model and settings that decide the results."""
        return description

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the service is ready to link."""
        return {"status": "ok"}

    app.include_router(routes)
    return app


def _note(sent: NoteToLink, number: int) -> Note:
    given = tuple(Mention(None, spans=tuple(each.spans)) for each in sent.mentions)
    return Note(str(number if sent.id is None else sent.id), sent.text, given)
