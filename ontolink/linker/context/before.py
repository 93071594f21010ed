"""Finds the cue that governs a mention from its left, by walking back until something ends the scope."""

from typing import NamedTuple

from ontolink.linker.context.units import (
    ABSENT,
    HYPOTHETICAL,
    NONE,
    NORMAL,
    PRESENT,
    UNCERTAIN,
    Sentence,
    Verdict,
    find,
    is_owned,
    opens_jotting,
    past_brackets,
    phrase_start,
    rule,
    skip,
)

MAX_REACH = 150
"""Units that a cue can lie from a mention."""


class _Path(NamedTuple):
    """What lies between a mention and the unit that the walk has reached."""

    before: int
    after: int
    neutral: bool
    item: int  # where the mention's own item of a list starts
    gap: int  # words of that item before the mention
    joints: int
    commas: int
    either: bool  # one of the joints is "or"
    verb: bool
    affirmed: bool  # an item on the way is asserted


@rule
def cue_before(s: Sentence, before: int, after: int, neutral: bool) -> Verdict:
    """The cue that reaches the mention between two units. A `neutral` mention names a part, not a fault of it."""
    item = unit = before + 1
    gap = joints = commas = 0
    either = verb = affirmed = last_is_and = False
    while unit > 1 and before - unit < MAX_REACH:
        unit -= 1
        it = s[unit]
        if not either and opens_jotting(s, unit + 1):
            return NONE
        if it.before and _points_forward(s, unit):
            if _reaches(s, unit, _Path(before, after, neutral, item, gap, joints, commas, either, verb, affirmed)):
                return (PRESENT if _is_reversed(s, unit) else int(it.before)), unit
            if it.before != UNCERTAIN and not it.mild_praise and not it.adjacent:
                return NONE
        elif it.suggesting and not verb and _denial_before(s, unit):
            return ABSENT, _denial_before(s, unit)
        elif it.leads_to and find(s.hypothetical_before, 0, unit):
            item, joints = item if joints else unit + 1, joints + 1
        elif it.stop and not (it.verb and it.word):
            return (NORMAL, unit) if it.unchanged and neutral else NONE
        elif it.scant and neutral and unit == before:
            return ABSENT, unit
        elif it.close:
            unit = past_brackets(s, unit, -1)
        elif it.open and s[unit + 1].affirming:
            return NONE
        elif it.separator:
            if verb and not it.alternative:
                return NONE
            verb = verb and not s[unit + 1].verb  # "never fainted or had [fits]"
            affirmed = affirmed or (joints > 0 and (s[unit + 1].severity > 0 or s[unit + 1].state or s[unit + 1].also))
            item = item if joints else unit + 1
            joints, commas, either = joints + 1, commas + int(it.comma), either or it.alternative
            last_is_and = it.conjunction
        elif it.verb:
            # Neither "no reported seizures" nor "alcohol use," starts a clause.
            verb = verb or it.link or not (s[unit - 1].absent_before or (it.noun_too and s[unit + 1].separator))
        elif it.colon or it.dash:
            previous = s[unit - 1]
            if not (previous.before or previous.carrier or (it.dash and s[find(s.dash, 0, unit) - 1].before)):
                return _condition_before(s, unit) if it.colon and not verb else NONE
        elif it.attaches or it.preposition or it.possessive:
            if not (it.carrier or verb or _passes_phrase(s, unit, joints, last_is_and, neutral)):
                return NONE
        elif not (joints or it.carrier or it.filler or it.hyphen):
            gap += 1
    return NONE


@rule
def _points_forward(s: Sentence, cue: int) -> bool:
    """A word that ends its own statement, as in "Tremor: no," or "COX-negative fibres", governs nothing after it."""
    previous = s[cue - 1]
    tied = previous.hyphen and previous.glued and s[cue].glued
    if s[cue].sign_word and (tied or previous.tested or s[cue + 1].closes):
        return False
    if s[cue + 1].separator and not s[cue].clause:
        # "Denies, nausea" has a stray comma.
        return s[cue + 1].comma and s[cue].transitive and (previous.edge or previous.patient or s[cue].phrase)
    return True


@rule
def _passes_phrase(s: Sentence, unit: int, joints: int, last_is_and: bool, neutral: bool) -> bool:
    """A scope passes "no pain on walking or [tremor]", but not "no drugs for [tremor]"."""
    it = s[unit]
    if joints:
        return not (it.attaches and last_is_and)
    if it.possessive:
        return s[unit - 1].clause or (neutral and s[unit - 1].preposition)
    return neutral and not it.attaches


@rule
def _denial_before(s: Sentence, unit: int) -> int:
    """The "no" of "no shadow on the film to suggest"."""
    cue = find(s.absent_before, unit - 14, unit)
    return 0 if find(s.contrast, cue, unit) or find(s.affirming, find(s.comma, cue, unit) or unit, unit) else cue


@rule
def _condition_before(s: Sentence, colon: int) -> Verdict:
    """The "if" of "Ring us if any of these appear:"."""
    cue = find(s.conditional, find(s.colon, 0, colon), colon)
    return (HYPOTHETICAL, cue) if cue else NONE


@rule
def _is_reversed(s: Sentence, cue: int) -> bool:
    """Whether a denial is itself denied: "not free of", "cannot walk without"."""
    if not s[cue].reversible:
        return False
    if s[cue].privative and find(s.unable, find(s.separator, 0, cue), cue):
        return True
    return s[skip(s.before_verb, cue - 1, -1)].negator


@rule
def _reaches(s: Sentence, cue: int, path: _Path) -> bool:
    it = s[cue]
    if path.verb and not it.clause:
        # "No relative has ataxia".
        person = max(find(s.someone, cue + 1, cue + 3), find(s.patient, cue + 1, cue + 3))
        return it.bare_no and person > 0 and not s[person].pronoun
    if it.before == NORMAL:
        if path.neutral:
            return path.gap <= 3 and path.before - cue <= 14
        said_of_other = _said_of_previous(s, cue) or s[cue - 1].possessive or s[cue - 1].digit
        return not (path.joints or path.gap or it.mild_praise or said_of_other)
    if it.before == UNCERTAIN and find(s.confirms, path.after, path.after + 3):
        return False
    if it.clause and _is_taken_for_granted(s, cue, path):
        return False
    start = phrase_start(s, path.before)
    if s[start].definite and not (path.neutral or path.joints) and path.gap > path.before - start + 1:
        return False  # "no radiation of the [pain]"
    if it.adjacent:
        return cue == path.before
    if it.near:
        if not path.joints:
            return path.gap <= (1 if it.negator else 3)
        if it.absent_after and not it.negator and _said_of_previous(s, cue):
            return False
        return path.before - cue < 12 and _is_alternative(s, path)
    return _takes_list(s, cue, path) if path.joints else path.gap <= 8


@rule
def _is_taken_for_granted(s: Sentence, cue: int, path: _Path) -> bool:
    """Whether a clause is about what becomes of a finding: "if your [cough] persists", "I doubt the [rash] is new"."""
    if s[cue].conditional and s[cue + 1].pronoun and find(s.pronoun, cue + 3, path.before) and not path.joints:
        return True  # "If he walks uphill he gets [angina]"
    if path.neutral or find(s.verb, path.before + 1, path.after):
        return False
    if not (is_owned(s, path.before) or s[phrase_start(s, path.before)].definite):
        return False
    return s[cue].before != HYPOTHETICAL or find(s.persists, path.after, path.after + 4) > 0


@rule
def _said_of_previous(s: Sentence, cue: int) -> bool:
    return s[skip(s.filler, cue - 1, -1)].link


@rule
def _is_alternative(s: Sentence, path: _Path) -> bool:
    """Whether the mention is an item of a list that is joined by "or"."""
    if s[path.item - 1].alternative or s[path.item - 2].alternative:
        return True
    if s[path.item - 1].comma and s[find(s.separator, 0, path.item - 1)].either_or:
        return False  # the list was closed: "no pits or tags, [small ears]"
    unit = path.after
    while not s[unit].ends_list or s[unit].either_or:
        if s[unit].either_or:
            return True
        if s[unit].conjunction and s[unit - 1].comma:
            return False
        unit = 1 + (past_brackets(s, unit, 1) if s[unit].open else unit)
    return False


@rule
def _takes_list(s: Sentence, cue: int, path: _Path) -> bool:
    """Whether a cue before an earlier item of a list holds for the mention's item too."""
    it, joint = s[cue], s[path.item - 1]
    if _is_alternative(s, path):
        return True
    goes_on = s[path.after].comma and not s[path.after + 1].before
    if _is_statement(s, path) or (it.before == ABSENT and _is_affirmed(s, cue, path, goes_on)):
        return False
    if path.affirmed and it.before == ABSENT and not it.list:
        return False
    if joint.conjunction and s[path.item - 2].comma and (path.commas < 2 or (path.either and not it.list)):
        return False  # ", and" after one item, or after a finished list, starts a clause
    if it.list or s[cue + 1].carrier or s[min(cue + 2, path.before)].carrier:
        return it.list or not path.either or joint.slash or path.commas + int(goes_on) > 1
    if it.before != ABSENT:
        return joint.conjunction and path.joints == 1
    # A bare "no" in a run of observations denies only its own item: "ptosis, no cataract, short neck".
    unit = skip(s.filler, cue - 1, -1)
    opener, follows_normal = s[unit], s[unit - 1].denial or s[unit - 1].all_well
    if it.privative or not opener.opens_clause or _is_observation(s, path):
        return False
    if (
        (opener.separator and not follows_normal)
        or path.either
        or (not opener.verb and find(s.absent_before, path.after, len(s)))
    ):
        return path.commas + int(goes_on) > 1
    return True


@rule
def _is_statement(s: Sentence, path: _Path) -> bool:
    """Whether the mention's item is a statement of its own: "[ptosis] is present", "[cough] for a week"."""
    following = s[path.after]
    if s[path.item].possessive:
        return True
    if following.verb and not following.noun_too:
        return not (following.plural and following.link) or s[path.item - 1].comma
    lasts = following.dates or (following.lasting and find(s.period, path.after, path.after + 5) > 0)
    return path.joints == 1 and (following.present or following.persists or lasts)


@rule
def _is_affirmed(s: Sentence, cue: int, path: _Path, goes_on: bool) -> bool:
    """Whether the item is of another kind than what was denied: "no pits, mild [ptosis]", "no distress, [pale]"."""
    first = s[path.item]
    if first.affirming or first.state:
        return not (s[cue].list and path.commas > 1 and (goes_on or first.state))
    return not s[cue].list and path.commas > 0 and find(s.stock, cue, find(s.comma, cue, cue + 6)) > 0 and not goes_on


@rule
def _is_observation(s: Sentence, path: _Path) -> bool:
    """Whether the item reads as an observation ("high palate"), not as the name of a symptom."""
    return s[path.item - 1].comma and find(s.shaped, path.item, path.after) > 0
