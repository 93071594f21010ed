"""What the linker refuses, before any work. No message holds note text."""

from numbers import Integral

from ontolink.errors import InputError
from ontolink.language import Language
from ontolink.records import MAX_NOTE_CHARS, Note

MAX_PHRASE_CHARS = 10_000
MAX_SEARCH_RESULTS = 1000


def checked_note(note: Note, with_spans: bool) -> Note:
    if not isinstance(note, Note):
        raise InputError(f"a batch holds Note records, and not {type(note).__name__}. For plain texts, use link_many.")
    named = f"note {note.id!r}" if note.id else "the note"
    if not isinstance(note.text, str):
        raise InputError(f"the text of {named} is {type(note.text).__name__}, and must be str")
    if len(note.text) > MAX_NOTE_CHARS:
        raise InputError(f"{named} has {len(note.text):,} characters, and the limit is {MAX_NOTE_CHARS:,}")
    for mention in note.mentions if with_spans else ():
        for start, end in mention.spans:
            if not (isinstance(start, Integral) and isinstance(end, Integral)):
                raise InputError(f"a span of {named} is not a pair of whole numbers")
            if not 0 <= start <= end <= len(note.text):
                raise InputError(f"the span [{start}, {end}] is outside {named}, of {len(note.text)} characters")
    return note


def language_fault(text: str, language: Language) -> str | None:
    """Why a text, without its markup, cannot be linked: the words that deny a finding are known in one language."""
    if text not in language.others:
        return None
    return (
        f"the text is not {language.name.title()}, so what it denies would be reported as present; "
        "translate it, or link it as it is with --any-language (any_language=True)"
    )


def checked_phrase(phrase: str) -> str:
    if not isinstance(phrase, str) or len(phrase) > MAX_PHRASE_CHARS:
        raise InputError(f"a phrase to search for must be a str of at most {MAX_PHRASE_CHARS:,} characters")
    return phrase
