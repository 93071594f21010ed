"""Finds the cue that follows a mention: "scoliosis was not observed", "the lips are normal"."""

from ontolink.linker.context.units import (
    HYPOTHETICAL,
    NONE,
    NORMAL,
    Sentence,
    Verdict,
    find,
    is_owned,
    is_word,
    past_brackets,
    rule,
    skip,
)

_MAX_REACH = 60


@rule
def cue_after(s: Sentence, before: int, after: int, neutral: bool) -> Verdict:
    """The cue that is said of the mention between two units."""
    joints = joint = link = gap = 0
    unit = after
    while unit - after < _MAX_REACH:
        it = s[unit]
        if it.after:
            if it.adjacent:
                holds = unit == after and (s[unit].glued or not is_word(s[unit + 1]) or s[unit + 1].lasting)
            else:
                reach = 4 if it.phrase else 1 if neutral or it.after != NORMAL else 0
                holds = (
                    _points_back(s, unit, link)
                    and (neutral or not (it.mild_praise or (it.after == NORMAL and gap > 0)))
                    and (not joints or _shares_predicate(s, joints, joint, unit, link, neutral))
                    and (link > 0 or gap <= reach)
                    and not (it.after == HYPOTHETICAL and is_owned(s, before))
                    and (not (link or joints or gap or it.phrase) or is_subject(s, before, joints > 0))
                )
            return (int(it.after), unit) if holds else NONE
        if it.link:
            link = link or unit
        elif it.filler or it.hyphen:
            pass
        elif link or it.ends_subject or it.colon or it.dash or it.close:
            return NONE
        elif it.open:
            unit = past_brackets(s, unit, 1)
        elif it.separator:
            joints, joint, gap = joints + 1, unit, 0
        else:
            gap += 1
        unit += 1
    return NONE


@rule
def _points_back(s: Sentence, cue: int, link: int) -> bool:
    """In "ataxia, absent reflexes" the cue belongs to what follows it."""
    it, following = s[cue], s[cue + 1]
    if (following.of or following.purpose or following.hyphen) and not it.phrase:
        return False
    if it.last:
        return link > 0 and following.edge
    if link:
        return not (it.uncertain_after and (is_word(following) or following.infinitive))
    if it.between:
        return True
    return not s[cue - 1].separator and not (it.before and is_word(following))


@rule
def _shares_predicate(s: Sentence, joints: int, joint: int, cue: int, link: int, neutral: bool) -> bool:
    """Whether what is said of the last item of a list, after `joint`, is said of the earlier ones."""
    if s[joint].comma and (joints == 1 or not s[link].plural):
        return False
    if s[cue].normal_after or skip(s.neutral, joint + 1, 1) >= (link or cue):
        return neutral
    if joints == 2 and s[joint - 1].separator:
        return False
    return s[joint].alternative or s[link].plural or not s[link].copula


@rule
def is_subject(s: Sentence, before: int, in_list: bool) -> bool:
    """Whether the mention after this unit can be the subject of what follows, and is no object of what precedes."""
    own_item = True
    for unit in range(before, max(before - _MAX_REACH, 0), -1):
        it = s[unit]
        if it.that or it.open or (it.stop and not it.verb) or (it.likening and s[unit - 1].comma):
            return not it.takes_object or find(s.comma, unit - 1, unit) > 0
        if it.separator:
            if not in_list or s[unit - 1].comma:
                return True
            own_item = False
        elif it.verb or it.attaches:
            return not own_item and it.link and s[unit + 1].asserted
        elif own_item and (it.preposition or it.possessive):
            return it.possessive and s[unit - 1].edge
    return True
