"""The shapes of requests and answers. OpenAPI and the MCP tools publish them."""

from typing import Annotated, Any, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, StrictInt, create_model

from ontolink.linker.checks import MAX_PHRASE_CHARS, MAX_SEARCH_RESULTS
from ontolink.records import MAX_NOTE_CHARS, RESULT_FIELDS, Candidate, Mention, Span

MAX_NOTES = 10_000

Text = Annotated[str, Field(max_length=MAX_NOTE_CHARS, description="The note, in English.")]
Phrase = Annotated[str, Field(max_length=MAX_PHRASE_CHARS, description="A few words, such as 'small head'.")]
Count = Annotated[int, Field(ge=1, le=MAX_SEARCH_RESULTS, description="How many concepts to give.")]
Name = Annotated[str, Field(max_length=1000)]

_fields: dict[str, Any] = {name: (get_type_hints(Mention)[name], ...) for name in RESULT_FIELDS}
ResultMention: Any = create_model(
    "Mention",
    __doc__="A finding in a note. Spans count Unicode code points from 0, and their ends are exclusive.",
    **_fields,
)


class GivenMention(BaseModel):
    spans: list[Span]


class AboutNote(BaseModel):
    """These fields come back as they were sent."""

    id: Name | StrictInt | None = Field(None, description="Without one, the note's place in the request, from 1.")
    patient_id: Name | StrictInt | None = None
    date: Name | None = None


class NoteToLink(AboutNote):
    text: Text
    mentions: list[GivenMention] = Field(default_factory=list, description="Used only with `given_spans`.")


class LinkRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"notes": [{"id": "a", "text": "Small head. No seizures."}]}]}
    )

    notes: list[NoteToLink] = Field(max_length=MAX_NOTES)
    given_spans: bool = Field(False, description="Link the spans that each note marks, and look for no others.")


class Mentions(BaseModel):
    mentions: list[ResultMention]


class LinkedNote(Mentions, AboutNote):
    pass


class LinkAnswer(BaseModel):
    notes: list[LinkedNote]


class SearchRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    phrase: Phrase
    k: Count = 5


class SearchAnswer(BaseModel):
    candidates: list[Candidate]


class Failure(BaseModel):
    detail: str | list[dict[str, Any]]
