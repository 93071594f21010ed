"""One linker, shared by concurrent requests."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from ontolink.linker.checks import checked_note
from ontolink.linker.linker import Linker
from ontolink.records import Mention, Note

BATCH_CHARS = 50_000
_NOTE_CHARS = 50
"""What a note counts for besides its text."""

T = TypeVar("T")


class _Job(NamedTuple):
    notes: list[Note]
    given_spans: bool
    chars: int
    result: "asyncio.Future[list[list[Mention]]]"


class Batcher:
    """Runs the linker on a thread of its own, so that the event loop stays free.

    Nothing waits for company: a request that finds the linker idle starts at once, and those that arrive meanwhile make
    the next batch. A large request goes in pieces, so that others get a turn.
    """

    def __init__(self, linker: Linker) -> None:
        self.linker = linker
        self._thread = ThreadPoolExecutor(1, "linker")
        self._waiting: deque[_Job] = deque()
        self._working: asyncio.Task[None] | None = None

    async def link(self, notes: Sequence[Note], given_spans: bool = False) -> list[list[Mention]]:
        """As `Linker.link_batch`."""
        results = []
        for piece, chars in _pieces([checked_note(note, given_spans) for note in notes]):
            job = _Job(piece, given_spans, chars, asyncio.get_running_loop().create_future())
            self._waiting.append(job)
            if self._working is None or self._working.done():
                self._working = asyncio.create_task(self._work())
            results += await job.result
        return results

    async def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Run other work that needs the linker, as soon as the present batch is over."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, function, *arguments)

    async def _work(self) -> None:
        while waiting := self._waiting:
            jobs = [waiting.popleft()]
            room = BATCH_CHARS - jobs[0].chars
            while waiting and waiting[0].given_spans == jobs[0].given_spans and waiting[0].chars <= room:
                room -= waiting[0].chars
                jobs.append(waiting.popleft())
            await self._run(jobs)

    async def _run(self, jobs: list[_Job]) -> None:
        """If a batch fails, each job is tried alone, so that one client's note cannot fail another's."""
        try:
            notes = [note for job in jobs for note in job.notes]
            found = iter(await self.call(self.linker.link_batch, notes, jobs[0].given_spans))
        except Exception as error:
            if len(jobs) > 1:
                for job in jobs:
                    await self._run([job])
            elif not jobs[0].result.done():
                jobs[0].result.set_exception(error)
            return
        for job in jobs:
            own = [next(found) for _ in job.notes]
            if not job.result.done():
                job.result.set_result(own)


def _pieces(notes: Sequence[Note]) -> Iterator[tuple[list[Note], int]]:
    piece, chars = [], 0
    for number, note in enumerate(notes, 1):
        piece.append(note)
        chars += len(note.text) + _NOTE_CHARS * (1 + len(note.mentions))
        if chars >= BATCH_CHARS or number == len(notes):
            yield piece, chars
            piece, chars = [], 0
