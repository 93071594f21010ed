"""Forms and shorthand: "Seizures: no", "[ ] Seizures", "Seizures (-)", "-fever, +cough"."""

from ontolink.linker.context.units import (
    ABSENT,
    NONE,
    PRESENT,
    UNCERTAIN,
    Record,
    Sentence,
    Verdict,
    end_of,
    find,
    is_word,
    past_brackets,
    phrase_start,
    rule,
    skip,
)


@rule
def form_answer(s: Sentence, before: int, after: int, signs: bool) -> Verdict:
    """What a form says of the mention between two units. With `signs`, a hyphen before a word is a minus."""
    verdict = _box(s, before, after) if find(s.box, 0, len(s)) else NONE
    if not verdict[1]:
        verdict = _answer(s, before, after)
    return verdict if verdict[1] else _sign(s, before, after, signs)


@rule
def _status(answer: Record) -> int:
    return PRESENT if answer.answer > UNCERTAIN else int(answer.answer)


@rule
def _answer(s: Sentence, before: int, after: int) -> Verdict:
    colon = _question_end(s, after)
    unit = skip(s.asks, colon, 1)
    if s[unit].screen or (s[before].screens and s[unit].link):
        # "Depression screen: negative", "Asthma: screen was negative".
        unit += 1
        while s[unit].asks or s[unit].link or s[unit].filler:
            unit = 1 + (past_brackets(s, unit, 1) if s[unit].open and not s[unit + 1].answer else unit)
    elif unit == colon:
        # With no colon, only a last word counts, as in a table: "Tremor    no".
        ends = (s[unit + 1].separator or s[unit + 1].edge) and not s[unit + 2].glued
        letter = s[unit].letter_answer and (s[unit].capital or s[unit].digit) and ends
        if not (letter or (s[unit].bare_answer and s[unit + 1].edge)):
            return NONE
    elif s[unit - 1].question and s[unit].edge:
        return UNCERTAIN, unit - 1
    return (_status(s[unit]), unit) if s[unit].answer and _stands_alone(s, unit) else NONE


@rule
def _question_end(s: Sentence, after: int) -> int:
    """The colon of "Fever or chills: no" and "Seizures (any type): no", or else the unit after the mention."""
    if s[after].open:
        closed = past_brackets(s, after, 1) + 1
        return closed if s[closed].asks else after
    if s[after].alternative or (s[after].comma and not find(s.colon, 0, after)):
        for unit in range(after, min(after + 10, end_of(s) - 1)):
            if s[unit].colon or s[unit].question:
                return after if s[after].comma and find(s.colon, unit + 1, len(s)) else unit
    return after


@rule
def _stands_alone(s: Sentence, unit: int) -> bool:
    """Whether a word is the whole answer, and does not start a phrase as in "Eyes: no ptosis"."""
    following = s[unit + 1]
    if s[unit - 1].open and not (following.close or following.comma or s[unit].firm_answer):
        return False
    if following.ends_answer:
        return not (following.equals or following.of or (following.slash and following.glued))
    return s[unit].word and (s[unit].firm_answer or find(s.colon, unit + 2, unit + 4) > 0)


@rule
def _sign(s: Sentence, before: int, after: int, signs: bool) -> Verdict:
    """A plus or a minus that clings to the mention. A hyphen that opens a line is a bullet, unless others are signs."""
    unit = phrase_start(s, before)
    while unit < before and not s[unit].hyphen:
        unit += 1
    it, previous = s[unit], s[unit - 1]
    if it.hyphen and s[unit + 1].glued and (not it.glued or previous.comma or previous.colon or previous.slash):
        listed = previous.comma or (s[after].comma and s[after + 1].hyphen)
        if listed or find(s.plus, 0, len(s)) or (signs and not previous.edge):
            return ABSENT, unit
    if s[before].dash and (s[before - 1].comma or s[before - 1].colon) and find(s.plus, 0, len(s)):
        return ABSENT, before
    if s[before].nought and (s[before - 1].comma if s[before].digit else not s[before - 1].digit):
        return ABSENT, before
    if (s[after].hyphen or s[after].dash) and (s[after + 1].comma or s[after + 1].edge) and find(s.comma, 0, len(s)):
        others = find(s.plus, 0, after) or find(s.dash, 0, after)
        return (ABSENT, after) if s[after].glued or s[after + 1].comma or s[after + 1].closes or others else NONE
    return NONE


@rule
def _box(s: Sentence, before: int, after: int) -> Verdict:
    unit = skip(s.asks, after, 1)
    choice = _ticked_choice(s, unit)
    if choice[1]:
        return choice
    first = 1
    while not s[first].box:
        first += 1
    boxes_lead = first <= before and not (s[first - 1].word or s[first - 1].digit)
    if boxes_lead or not s[unit].box:
        unit = before
        while boxes_lead and (is_word(s[unit]) or s[unit].separator):
            unit -= 1
    return (ABSENT if s[unit].box_absent else PRESENT, unit) if s[unit].box else NONE


@rule
def _ticked_choice(s: Sentence, start: int) -> Verdict:
    """The ticked one of "[ ] yes [x] no" or "yes [ ] no [x]"."""
    ticked = choices = 0
    for unit in range(start, min(start + 6, end_of(s)), 2):
        box, answer = (unit, unit + 1) if s[unit].box else (unit + 1, unit)
        if not (s[box].box and s[answer].answer):
            break
        choices += 1
        ticked = answer if s[box].box_present else ticked
    if ticked:
        return _status(s[ticked]), ticked
    return (UNCERTAIN, start) if choices > 1 else NONE
