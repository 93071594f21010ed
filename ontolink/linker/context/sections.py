"""Follows the shape of a note from sentence to sentence: its sections, and the lists under a heading or a lead-in."""

import numpy as np

from ontolink.linker.context.before import cue_before
from ontolink.linker.context.frames import frame
from ontolink.linker.context.names import is_name_line, lists_names
from ontolink.linker.context.tokens import HASH_BULLET
from ontolink.linker.context.units import (
    HEADINGS,
    HYPOTHETICAL,
    NONE,
    NORMAL,
    Lexicon,
    Record,
    Sentence,
    Verdict,
    end_of,
    find,
    is_word,
    longest_phrase,
    past_brackets,
    rule,
)

SHAPE = np.dtype(
    [
        ("section", np.int64),
        ("section_start", np.int64),  # the section's own heading
        ("section_end", np.int64),
        ("title_start", np.int64),  # the last heading or lead-in that lasts beyond its line
        ("title_end", np.int64),
        ("label_start", np.int64),  # the label of this line
        ("label_end", np.int64),
        ("body", np.int64),  # the first unit of this sentence after its heading
        ("items", np.int64),  # sentences since the last title
        ("bullet", np.int64),  # of this line
        ("inline", np.bool_),  # the section's text began on its heading's line
        ("spaced", np.bool_),  # a blank line followed its heading
        ("named", np.bool_),  # this sentence holds only names
        ("list_section", np.int64),  # the open list, which may be a brief section
        ("list_status", np.int64),
        ("list_family", np.bool_),
        ("list_conditional", np.bool_),  # its items may be clauses: "call us if:"
        ("list_start", np.int64),
        ("list_end", np.int64),
        ("list_items", np.int64),  # lines so far
        ("list_bullet", np.int64),  # of its first line, and before that of its lead-in
        ("list_indent", np.int64),
        ("list_inline", np.bool_),
        ("list_goes_on", np.bool_),  # the last sentence ended with a semicolon
    ],
    align=True,
)
_LONGEST_LABEL = 7
_COLON = ord(":")


@rule
def next_heading(tokens: np.recarray, first: int, last: int, lexicon: Lexicon) -> int:
    """Where a known heading starts within a sentence whose line ends were lost ("PMH: gout FH: none"), or `last`."""
    labelled = False
    for at in range(first + 1, last - 1):
        token, previous = tokens[at], tokens[at - 1]
        stands_out = labelled or (token.shouted and previous.word and not previous.capital)
        if stands_out and token.capital and not token.glued:
            kind, beyond = longest_phrase(tokens, at, last - 1, HEADINGS, lexicon)
            section = lexicon.units[kind].section
            if section and tokens[beyond].key == _COLON and not lexicon.sections[section].brief:
                return at
        labelled = labelled or previous.key == _COLON
    return last


@rule
def enter(s: Sentence, tokens: np.recarray, lexicon: Lexicon, shape: Record) -> None:
    """Bring `shape` up to this sentence."""
    end = end_of(s)
    if s[0].breaks:
        shape.label_start = shape.label_end = 0
    section, heading, body = _known_heading(s, tokens, lexicon)
    label = heading or _label_end(s)
    if label > 1 and s[1].copies and (lexicon.sections[shape.section].closing or _is_copy_list(s, label)):
        section, body = lexicon.copies, label + 1
    titled = _is_title(s, label, shape.items) if not section else body >= end or s[end - 1].colon
    if section or titled or not _list_goes_on(s, label, lexicon, shape):
        open_list(s, shape, 0, 0, 0, 0)
    if lexicon.sections[section].brief:
        open_list(s, shape, section, lexicon.sections[section].status, s[1].start, s[label - 1].end)
        shape.list_inline = not titled
    elif section:
        shape.section, shape.section_start, shape.section_end = section, s[1].start, s[label - 1].end
        shape.inline, shape.spaced = not titled, titled and s[end].breaks > 1
    elif not _section_goes_on(s, label, titled, lexicon.sections[shape.section], shape):
        shape.section = shape.title_start = shape.title_end = 0
    if not (section or lexicon.sections[shape.section].closing) and s[0].breaks > 1 and _opens_letterhead(s):
        shape.section, shape.inline, shape.spaced = lexicon.letterhead, False, False
    if titled or (section and not lexicon.sections[section].brief):
        shape.title_start, shape.title_end, shape.items = s[1].start, s[(label or end) - 1].end, -int(titled)
    elif label:
        shape.label_start, shape.label_end = s[1].start, s[label - 1].end
    shape.body, shape.items = body, shape.items + 1
    shape.bullet = s[0].bullet if s[0].breaks else shape.bullet
    around = lexicon.sections[shape.section]
    shape.named = (around.named and (around.closing or lists_names(s, 1)) and is_name_line(s, 1)) or (
        lexicon.sections[shape.list_section].named and not find(s.pronoun, 0, end)
    )


@rule
def open_list(s: Sentence, shape: Record, section: int, status: int, start: int, end: int) -> None:
    """Let a heading or a lead-in, between two characters, speak for the items that follow."""
    shape.list_section, shape.list_status, shape.list_start, shape.list_end = section, status, start, end
    shape.list_items, shape.list_bullet, shape.list_indent = 0, s[0].bullet, s[0].indent
    shape.list_family = shape.list_inline = False
    shape.list_conditional = end > 0 and find(s.conditional, 0, len(s)) > 0


@rule
def is_lead_in(s: Sentence) -> bool:
    """Whether the sentence leads into the lines below it."""
    end = end_of(s)
    return s[end].breaks > 0 and (s[end - 1].colon or (s[end].bullet > 0 and not s[0].bullet))


@rule
def lead_status(s: Sentence) -> Verdict:
    """The status that a sentence passes on to the items after it, if it is a lead-in or ends with a semicolon."""
    end = end_of(s)
    last = s[end - 1]
    bare = last.before or last.carrier or last.opens_list or last.frames
    if last.colon or (bare and not s[end].closes) or (last.transitive and s[end].semicolon):
        status, cue = cue_before(s, end - 1, end, False)
        if cue:
            return NONE if status == NORMAL or s[cue].near else (status, cue)
    status, cue = frame(s, end - 1, end, False)
    if s[end].semicolon:
        return (status, cue) if s[cue].hazard or s[cue].differential else NONE
    if cue and (last.colon or bare):
        return status, cue
    cue = find(s.conditional, end - 3, end)
    if cue and s[end - 1].patient:
        return HYPOTHETICAL, cue  # "Ring us if she"
    # "Reasons to come back sooner".
    cue = find(s.advice, 0, end)
    orders = s[cue - 1].infinitive or s[cue - 1].asks or s[cue].urgent
    factual = find(s.past, 0, end) or find(s.appointment, 0, end) or find(s.period, 0, end) or s[end].closes
    return (HYPOTHETICAL, cue) if cue and orders and not factual else NONE


@rule
def _known_heading(s: Sentence, tokens: np.recarray, lexicon: Lexicon) -> tuple[int, int, int]:
    """The section that the sentence opens, the unit after its heading, and the first unit of its text."""
    end = end_of(s)
    first = 1 + int(s[1].open)
    if first >= end:
        return 0, 0, 1
    kind, beyond = longest_phrase(tokens, s[first].token, s[end - 1].beyond, HEADINGS, lexicon)
    section = int(lexicon.units[kind].section)
    heading = first
    while heading < end and s[heading].beyond <= beyond:
        heading += 1
    if not section or s[heading - 1].beyond != beyond:
        return 0, 0, 1
    means, wordy = lexicon.sections[section], beyond > s[first].token + 1
    unit = past_brackets(s, heading, 1) + 1 if s[heading].open else heading + int(s[heading].close)
    colon = find(s.colon, unit, unit + 8)
    if means.closing:
        known = s[0].breaks > 0 and (s[unit].edge or s[unit].asks or s[unit].comma or (wordy and is_name_line(s, unit)))
    elif s[unit].colon or (s[unit].dash and (wordy or not means.brief)):
        known = True
    elif s[first].bare_heading or (s[unit].breaks and wordy and is_word(s[unit]) and not s[unit - 1].carrier):
        known, unit = s[0].breaks > 0, heading - 1
    elif s[unit].edge:
        known = s[0].breaks > 0 and s[end].breaks > 0 and (wordy or not means.brief or s[end].bullet > 0)
        known = known and not (s[0].bullet > HASH_BULLET and not wordy)
    else:  # an aside: "Family history, as told by the aunt:"
        known = (s[unit].comma or s[unit].aside) and not s[unit].of and wordy and not means.brief
        known = known and (colon > 0 or (s[unit].comma and not s[end].closes and end - unit < 8))
        unit = colon or end
    return (section, heading, unit + 1) if known else (0, 0, 1)


@rule
def _label_end(s: Sentence) -> int:
    """The colon after a label that opens the sentence, or 0."""
    for unit in range(2, min(_LONGEST_LABEL + 1, end_of(s))):
        if s[unit].colon:
            return 0 if s[unit - 1].digit and s[unit + 1].glued else unit
        if s[unit].comma or (s[unit].verb and not s[unit].noun_too):
            break
    return 2 if s[1].copies and s[0].breaks else 0


@rule
def _is_copy_list(s: Sentence, colon: int) -> bool:
    """Whether "cc" stands for copies, and not for the chief complaint."""
    return find(s.institution, colon, len(s)) > 0 and is_name_line(s, colon) and not find(s.preposition, colon, len(s))


@rule
def _is_title(s: Sentence, label: int, items: int) -> bool:
    """Whether the sentence is a heading that is not known, on a line of its own."""
    end = end_of(s)
    if end == 1 or not (s[0].breaks and s[end].breaks):
        return False
    if s[0].bullet:
        return s[0].bullet == HASH_BULLET
    if label:
        return label == end - 1
    plain = not (s[end].closes or find(s.separator, 0, end) or find(s.someone, 0, end) or find(s.digit, 0, end))
    short = end <= 4 and not find(s.grammar, 0, end) and not s[1].before
    asked = s[end - 1].question and s[1].interrogative
    return s[0].breaks > 1 and items > 0 and s[1].capital and (asked or (plain and (short or is_name_line(s, 1))))


@rule
def _list_goes_on(s: Sentence, label: int, lexicon: Lexicon, shape: Record) -> bool:
    """Whether the sentence is one more item of the open list."""
    line, end = s[0], end_of(s)
    if not shape.list_end:
        return False
    clause = (find(s.factual, 0, end) > 0 or find(s.patient, 0, end) > 0) and not (
        shape.list_conditional and line.breaks and s[1].addressed
    )
    if not line.breaks:
        return (shape.list_goes_on and not clause) or (shape.list_items > 0 and shape.list_bullet > 0 and not clause)
    if shape.list_inline and not shape.list_section and not shape.list_goes_on:
        return False
    shape.list_items += 1
    if lexicon.sections[shape.list_section].named:
        return (line.breaks == 1 or shape.list_items == 1) and is_name_line(s, 1)
    if shape.list_items == 1:
        # An item at the level of its lead-in is the next of the outer list.
        outer = line.bullet > 0 and line.bullet == shape.list_bullet and line.indent <= shape.list_indent
        nested = shape.list_bullet > 0 and not line.bullet and line.indent <= shape.list_indent
        shape.list_bullet, shape.list_indent = line.bullet, line.indent
        if shape.list_inline:
            return line.breaks == 1 and not outer and (line.bullet > 0 or (shape.list_goes_on and not clause))
        return not (outer or nested)
    if shape.list_bullet:
        same = line.bullet == shape.list_bullet and line.indent + 1 >= shape.list_indent
        return (line.breaks == 1 and (same or line.indent > shape.list_indent)) or (same and not clause and not label)
    return line.breaks == 1 and not line.bullet and not clause and (not label or s[1].frequency or shape.list_family)


@rule
def _section_goes_on(s: Sentence, label: int, titled: bool, means: Record, shape: Record) -> bool:
    """Whether a sentence with no known heading still belongs to the section."""
    line, end = s[0], end_of(s)
    if s[1].greeting and line.breaks:
        return False
    if means.named:
        close = (line.breaks < 2 or shape.items == 0) and not s[end].closes
        return is_name_line(s, 1) and (close or lists_names(s, 1))
    if means.parted or not shape.section:
        return True
    if means.family:
        if (find(s.kin, 0, label + 4 if label else end) or find(s.other, 0, label)) and not (
            line.breaks > 1 and s[1].patient and not s[2].telling
        ):
            return True
        # "Deafness: no" is an entry of a family history, and "Eyes: ptosis" is not.
        if label and not titled:
            answer = s[label + 1]
            return answer.answer > 0 and not answer.normal_before and not s[label + 2].word
    if titled or (label and line.breaks and shape.inline):
        return False
    if line.breaks > 1 and shape.items > 0:
        listed = line.bullet > 0 and line.bullet == shape.bullet
        alike = shape.spaced and not shape.bullet and not (means.family and find(s.personal, 0, end))
        return listed or alike or s[1].adds or (means.status > 0 and not find(s.personal, 0, end))
    return not (line.breaks and shape.inline and means.family and not line.bullet and line.indent < 2)


@rule
def _opens_letterhead(s: Sentence) -> bool:
    """Whether the line names an institution and has another under it. "Hospital Acquired Pneumonia" names none."""
    end = end_of(s)
    if s[end].breaks != 1 or s[end].closes or s[end].bullet or find(s.colon, 0, end):
        return False
    head = find(s.institution, 0, end)
    return head > 0 and (s[head].names_after or not is_word(s[head + 1])) and is_name_line(s, 1)
