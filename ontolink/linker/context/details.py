"""Reads a finding's severity, side and onset, and whether it is past. Each must be plainly said of this finding."""

from ontolink.linker.context.units import Record, Sentence, end_of, find, is_word, phrase_start, rule, skip

_BILATERAL, _CONGENITAL, _YEARS = 3, 2, 1
_MAX_AGES = (0, 110, 120, 104, 365)


@rule
def severity(s: Sentence, before: int, after: int) -> int:
    """ "Mild [ptosis]", "[ptosis] is mild", "[ptosis] (mild)". A range gives nothing."""
    unit = before + 1 if s[before + 1].severity else before
    while before - unit < 3 and not s[unit].severity and _describes(s[unit]):
        unit -= 1
    if not s[unit].severity:
        unit = find(s.severity, before + 1, after) or _said_after(s, after)
    ranged = (
        s[unit - 1].severity
        or s[unit + 1].severity
        or (s[unit - 2].severity and not is_word(s[unit - 1]) and not s[unit - 1].comma)
        or (s[unit + 2].severity and not is_word(s[unit + 1]) and not s[unit + 1].comma)
    )
    return 0 if ranged or s[unit - 1].negator or s[unit - 1].compares else int(s[unit].severity)


@rule
def _describes(word: Record) -> bool:
    """Whether a word may stand between a finding and its severity or side: "left knee [pain]"."""
    return word.hyphen or word.side > 0 or word.severity > 0 or word.qualifier or (word.neutral and not word.grammar)


@rule
def _said_after(s: Sentence, after: int) -> int:
    """The single word after "is", a bracket, a colon or a comma that ends the statement, or 0."""
    unit = after + int(s[after].comma and s[after + 1].which) * 2
    if not (s[unit].copula or s[unit].asks or s[unit].comma):
        return 0
    unit = skip(s.filler, unit + 1, 1)
    following = s[unit + 1]
    joined = following.separator and (s[after].copula or (s[after].asks and following.comma))
    return unit if following.edge or following.close or joined or (following.grammar and s[after].copula) else 0


@rule
def side(s: Sentence, before: int, after: int) -> int:
    """ "Left [ptosis]", "[pain] in the right knee", "[clonus] bilaterally"."""
    start = before
    while before - start < 4 and _describes(s[start]):
        start -= 1
    if s[start].conjunction and s[start - 1].side and s[start + 1].side:
        start -= 2
    stop = after
    if not find(s.side, start + 1, after):
        start = after - 1
        if s[after].side_after:
            stop = after + 1
        elif _said_after(s, after):
            stop = _said_after(s, after) + 1
        elif s[after].locates:
            stop = after + 1
            while stop - after < 7 and (_describes(s[stop]) or s[stop].determiner or s[stop].conjunction):
                if s[stop].conjunction and not (s[stop - 1].side and s[stop + 1].side):
                    break
                stop += 1
            if is_word(s[stop]) and not s[stop - 1].neutral:
                return 0
    if find(s.likening, start + 1, stop):
        return 0
    found = 0
    for unit in range(start + 1, stop):
        it = s[unit]
        if it.side and not s[unit + 1].unpaired and (not it.needs_part or s[unit + 1].neutral):
            if s[unit + 1].alternative or s[unit - 1].alternative or s[unit + 1].compares or s[unit - 1].compares:
                return 0
            found = _BILATERAL if found + it.side == _BILATERAL else found or int(it.side)
    return found


@rule
def is_past(s: Sentence, before: int, after: int) -> bool:
    """Whether the finding is told as history, or as over."""
    if find(s.ongoing, before - 3, after + 5):
        return False
    unit = phrase_start(s, before)
    if find(s.former, unit, before + 1):
        return not find(s.period, unit - 2, unit)  # "a 3-day history of" is no past
    while before - unit < 12 and s[unit].separator and not s[unit + 1].affirming:
        unit = phrase_start(s, unit - 1)
        if s[unit].former and s[unit].carrier:
            return not find(s.period, unit - 2, unit)
    unit = after + int(s[after].comma or s[after].asks)
    while s[unit].link or s[unit].filler or s[unit].which or s[unit].meanwhile:
        unit += 1
    return s[unit].over and not (unit > after and is_word(s[unit + 1]) and s[after].comma)


@rule
def onset(s: Sentence, before: int, after: int, out: Record) -> None:
    """Write the stage of life or the age at which the finding began into `out`."""
    start = phrase_start(s, before)
    unit = find(s.stage_adjective, start, before + 2)
    if unit and (unit <= before or s[unit].plain_onset) and skip(s.qualifier, unit + 1, 1) > before:
        out.stage = s[unit].stage
        return
    start -= s[start].article
    while before - start < 8 and s[start].separator:  # the verb of a list: "developed fits and [ataxia]"
        start = phrase_start(s, start - 1)
    if s[start].born_with:
        out.stage = _CONGENITAL
        return
    begun = s[start].begins
    unit = after + int(s[after].comma or s[after].asks)
    while s[unit].link or s[unit].filler or s[unit].which or s[unit].begins or s[unit].asserted:
        begun, unit = begun or s[unit].begins or s[unit].noticed, unit + 1
    if not (s[after].comma and unit == after + 1 and not s[unit].since) and _time(s, unit, begun, out):
        return
    # "At two years of age he developed [fits]", "Since birth she has had [ptosis]".
    opener = start
    while s[opener].verb or s[opener].filler or s[opener].patient or s[opener].begins or s[opener].comma:
        opener -= 1
    if opener < start and opener < 9 and not find(s.period, after, min(after + 6, end_of(s))):
        _time(s, 1, begun, out)


@rule
def _time(s: Sentence, unit: int, begun: bool, out: Record) -> bool:
    """Read "since birth" or "at the age of two". Without a word for beginning, only "since" dates an onset."""
    lead = s[unit]
    if lead.stage and not lead.stage_adjective:
        out.stage = lead.stage if begun or lead.since or lead.plain_onset else 0
        return out.stage > 0
    direct = lead.number > 0 and s[unit - 1].onset_noun  # "onset 4 months"
    if not (direct or lead.since or (begun and (lead.at_time or lead.age_word))):
        return False
    aged = lead.age_word or direct
    unit += int(not direct)
    while s[unit].before_age:
        aged, unit = aged or s[unit].age_word or s[unit].pronoun, unit + 1
    if not s[unit].number:
        return False
    first = unit
    while s[unit].number and s[unit + 1 + s[unit + 1].hyphen].period:
        unit += 2 + s[unit + 1].hyphen
        unit += s[unit].conjunction and s[unit + 1].number > 0 and s[unit + 2].period > 0
    bare = unit == first
    following = s[unit + int(bare)]
    if following.not_age or s[unit + 1].not_age or following.slash or following.colon:
        return False
    if (following.hyphen or following.infinitive or following.alternative) and s[unit + 1 + int(bare)].number:
        return False  # a range
    aged = aged or following.age_word
    if bare:
        if not ((aged or (lead.at_time and s[first].number > 12)) and (following.ends_answer or following.age_word)):
            return False
        out.age[_YEARS - 1] = s[first].number if s[first].number <= _MAX_AGES[_YEARS] else 0
        return True
    if not (aged or lead.at_time):
        return False  # "since 3 months" may be how long
    for at in range(first, unit):
        period = s[at + 1 + s[at + 1].hyphen].period
        if s[at].number and period and s[at].number <= _MAX_AGES[period]:
            out.age[period - 1] = s[at].number
    return True
