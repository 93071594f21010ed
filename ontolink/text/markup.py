"""Notes with HTML tags, entities or terminal colour codes: the text that they show, and the way back to the original.

The markup is taken out and not blanked, since it may stand inside a word ("doesn&#39;t"), and since a long tag would
put a finding out of its cue's reach.
"""

import html
import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from ontolink.records import Mention, Note, Span, text_at

_PARAGRAPHS = {"p", "paragraph", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "table", "ul", "ol", "dl", "title"}
_LINES = {"br", "div", "tr", "li", "dt", "dd", "pre", "blockquote", "caption", "section", "body", "html", "item"}
_CELLS = {"td", "th"}
_IN_WORDS = {"a", "b", "i", "u", "s", "em", "strong", "span", "font", "mark", "small", "big", "sub", "ins", "wbr"}
_KNOWN = _PARAGRAPHS | _LINES | _CELLS | _IN_WORDS | {"sup", "tbody", "thead", "head", "center", "code"}

# Every attribute must have a value, or be one of those that need none, so "a<b and c>d" holds no tag.
_ATTRIBUTE = r"""\s++(?:[\w:.-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++)|nowrap|hidden|checked|selected|disabled)"""
_MARKUP = re.compile(
    rf"""(?=[<&\x1b])(?:
      <(?P<code>style|script)\b(?:(?!</?(?:style|script)\b).)*+</(?P=code)\s*+>
    | <(?P<closes>/?)(?P<tag>[a-z][a-z0-9]*+(?::[a-z0-9]++)?)(?P<more>(?:{_ATTRIBUTE})*+\s*+/?)>
    | &lt;(?P<escaped>/?(?:p|div|br|b|i|u|em|strong|span|ul|ol|li))\s*+/?&gt;
    | (?P<entity>&(?:amp;)?(?:[a-z][a-z0-9]{{1,30}};|\#[0-9]{{1,7}};|\#x[0-9a-f]{{1,6}};|nbsp))
    | <!--(?:(?!-->|<!--).)*+--> | <(?:!doctype|\?xml|!\[if|!\[endif)[^<>]*+>
    | \x1b\[[0-?]*+[ -/]*+[@-~] | \x1b\][^\x07\x1b]*+(?:\x07|\x1b\\) | \x1b\(B
    )""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_OPENING = re.compile(r"<[a-zA-Z/!?]|&[\w#]{2,31};|&nbsp|\x1b")
_CLOSING = re.compile(r"</([a-zA-Z][a-zA-Z0-9]*)>")
_SPACES = re.compile(r"\s*")


class Shown:
    """`note` has the text that the `original` shows, with its mentions moved along. Without markup they are one."""

    def __init__(self, original: Note) -> None:
        self.original = self.note = original
        text = original.text
        may_have_any = ("&" in text or "<" in text or "\x1b" in text) and _OPENING.search(text)
        if not may_have_any or not (edits := list(_edits(text))):
            return
        self._starts, self._ends = array("i"), array("i")  # of each character, in the original
        pieces, at = [], 0
        for start, end, new in [*edits, (len(text), len(text), "")]:
            pieces += [text[at:start], new]
            self._starts.extend(chain(range(at, start), [start] * len(new)))
            self._ends.extend(chain(range(at + 1, start + 1), [end] * len(new)))
            at = end
        text = "".join(pieces)
        moved = ((mention, tuple(map(self._inward, mention.spans))) for mention in original.mentions)
        mentions = (replace(m, spans=spans, text=text_at(text, spans)) if spans else m for m, spans in moved)
        self.note = replace(original, text=text, mentions=tuple(mentions))

    def restored(self, mentions: list[Mention]) -> list[Mention]:
        """Mentions in the shown text, as mentions in the original. Spans that were given come back as they were."""
        if self.note is self.original:
            return mentions
        given = {new.spans: old.spans for new, old in zip(self.note.mentions, self.original.mentions, strict=True)}
        restored = []
        for mention in mentions:
            spans = given.get(mention.spans) or tuple(map(self._outward, mention.spans))
            cue, subject_cue = (span and self._outward(span) for span in (mention.cue, mention.subject_cue))
            text = text_at(self.original.text, spans) if spans else mention.text
            restored.append(replace(mention, spans=spans, text=text, cue=cue, subject_cue=subject_cue))
        return restored

    def _inward(self, span: Span) -> Span:
        start = bisect_right(self._ends, span[0])
        return start, max(start, bisect_left(self._starts, span[1]))

    def _outward(self, span: Span) -> Span:
        start = self._starts[span[0]] if span[0] < len(self._starts) else len(self.original.text)
        return start, self._ends[span[1] - 1] if span[1] > span[0] else start


def shown_text(text: str) -> str:
    return Shown(Note("", text)).note.text


def _edits(text: str) -> Iterator[tuple[int, int, str]]:
    """Each stretch of markup, and what stands in its place. Tags with only white space between are taken together."""
    closed = {name.lower() for name in _CLOSING.findall(text)}
    run: list[tuple[int, int, str]] = []
    done = 0
    for match in _MARKUP.finditer(text):
        name = (match["tag"] or "").lower()
        if name and not (name in _KNOWN or name in closed or ":" in name or match["more"].strip()):
            continue  # A placeholder, such as <NAME>.
        if run and (match["entity"] or not _SPACES.fullmatch(text, run[-1][1], match.start())):
            edits = _of_tags(text, run, done)
            yield from edits
            run, done = [], edits[-1][1]
        if not match["entity"]:
            run.append((*match.span(), (match["escaped"] or (match["closes"] or "") + name).lower()))
        elif (character := html.unescape(html.unescape(match[0]))) != match[0] and len(character) <= 2:
            yield *match.span(), character.replace("\xa0", " ")
            done = match.end()
    yield from _of_tags(text, run, done)


def _of_tags(text: str, run: list[tuple[int, int, str]], earliest: int) -> list[tuple[int, int, str]]:
    """Tags that break the text take the white space around them too."""
    tags = [tag for _, _, tag in run]
    names = {tag.lstrip("/") for tag in tags}
    if not names & (_PARAGRAPHS | _LINES | _CELLS):
        return [(start, end, _in_line(tag)) for start, end, tag in run]
    if names & _CELLS and "tr" not in names:
        new = "\t"
    elif "li" in tags:
        new = "\n- "
    else:
        ends_paragraph = names & _PARAGRAPHS and not names & _CELLS
        new = "\n\n" if tags.count("br") > 1 or ends_paragraph else "\n"
    start, after = run[0][0], _SPACES.match(text, run[-1][1])
    while start > earliest and text[start - 1].isspace():
        start -= 1
    return [(start, after.end() if after else run[-1][1], new)]


def _in_line(tag: str) -> str:
    """A raised number must not join the word or the number before it."""
    name = tag.lstrip("/")
    return "^" if tag == "sup" else "" if not name or name in _IN_WORDS or name == "sup" or ":" in name else " "
