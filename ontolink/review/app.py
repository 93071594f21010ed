"""The routes behind the review page. Whatever may name a patient travels in a request's body, never in its address."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Literal

from fastapi import Body, FastAPI, HTTPException, Request, Response

from ontolink.errors import InputError
from ontolink.formats import BadNote
from ontolink.records import LIFE_STAGES, SEVERITIES, SIDES, STATUSES, SUBJECTS, Mention, Note, Span
from ontolink.review import views
from ontolink.review.downloads import DOWNLOADS, written
from ontolink.review.findings import Change, Conflict
from ontolink.review.search import Search
from ontolink.review.session import Session
from ontolink.servers.concepts import look_up
from ontolink.servers.web import Access, answer, make_app

_PAGE = Path(__file__).parent / "page"
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_AROUND_CHARS = 2000
"""Words that a reviewer selects are linked with this much of the note on each side, which decides their status."""

_KEY = Body(embed=True)
String = Annotated[str, _KEY]


def review_app(session: Session, access: Access, unread: Sequence[BadNote] = ()) -> FastAPI:
    """The page's own files hold no data, and need no token."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        linking = asyncio.create_task(session.link_all())
        yield
        linking.cancel()

    files = {f"/{file.name}": file for file in _PAGE.iterdir() if file.suffix in _MEDIA_TYPES}
    files["/"] = files.pop("/index.html")
    app = make_app(access, public=files, openapi_url=None, lifespan=lifespan)
    search = Search(session.batcher.linker)

    async def page_file(request: Request) -> Response:
        file = files[request.scope["path"]]
        return Response(file.read_bytes(), media_type=_MEDIA_TYPES[file.suffix])

    for path in files:
        app.add_route(path, page_file)

    @app.post("/api/start")
    async def start() -> Response:
        choices = {"status": STATUSES, "subject": SUBJECTS, "onset": LIFE_STAGES, "severity": SEVERITIES, "side": SIDES}
        return answer(
            {
                **views.queue_rows(session, -1),
                "labels": session.labels.path.name,
                "ontology": f"{session.hierarchy.name.upper()} {session.hierarchy.release}".strip(),
                "unread": list(map(str, unread)),
                "choices": choices,
                "downloads": [{"format": name, **each._asdict()} for name, each in DOWNLOADS.items()],
            }
        )

    @app.post("/api/queue")
    async def queue(since: Annotated[int, _KEY]) -> Response:
        return answer(views.queue_rows(session, since))

    @app.post("/api/note")
    async def open_note(note: String) -> Response:
        entry = session.entry(note)
        await session.open(entry)
        return answer(views.whole_note(session, entry))

    @app.post("/api/blank", status_code=204)
    async def start_blank(note: String) -> None:
        session.start_blank(session.entry(note))

    @app.post("/api/terms")
    async def terms(note: String) -> Response:
        return answer(views.term_list(session, session.entry(note)))

    @app.post("/api/change")
    async def change(note: String, changes: list[Change], reviewed: Annotated[bool | None, _KEY] = None) -> Response:
        entry = session.entry(note)
        revision = entry.revision
        try:
            session.change(entry, changes, reviewed)
        except Conflict as conflict:
            raise HTTPException(409, str(conflict)) from None
        return answer({**views.after_change(session, entry), "follows": revision})

    @app.post("/api/suggest")
    async def suggest(note: String, span: Annotated[Span, _KEY]) -> Response:
        """The linker's reading of some words: their status, subject and details."""
        first = max(0, span[0] - _AROUND_CHARS)
        text = session.entry(note).note.text[first : span[1] + _AROUND_CHARS]
        given = Mention(None, spans=((span[0] - first, span[1] - first),))
        [[mention]] = await session.batcher.link([Note(note, text, (given,))], given_spans=True)
        return answer(mention.to_dict())

    @app.post("/api/search")
    async def find(phrase: String) -> Response:
        return answer(await session.batcher.call(search, phrase))

    @app.post("/api/concept")
    def concept(id: String) -> Response:
        return answer(look_up(session.index, id))

    @app.post("/api/download")
    async def download(
        note: String,
        scope: Annotated[Literal["patient", "reviewed", "all"], _KEY],
        format: String,
        with_open: Annotated[bool, _KEY],
    ) -> Response:
        """A patient comes with all their notes or not at all."""
        if format not in DOWNLOADS:
            raise InputError("There is no such download.")
        patients = [session.patients[session.entry(note).patient]] if scope == "patient" else session.patients.values()
        if scope == "reviewed":
            patients = [entries for entries in patients if all(e.draft and e.draft.reviewed for e in entries)]
        drafts = [entry.draft for entries in patients for entry in entries]
        if missing := drafts.count(None):
            raise InputError(f"{missing:,} of these notes are not linked yet, so the lists would be incomplete.")
        notes = [draft.as_it_stands(with_open) for draft in drafts if draft]
        content, suffix = await asyncio.to_thread(written, notes, format, session.hierarchy)
        return Response(content, media_type="application/octet-stream", headers={"x-suffix": suffix})

    return app
