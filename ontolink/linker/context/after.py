"""Finds the cue that follows a mention: "scoliosis was not observed", "the lips are normal"."""

from ontolink.linker.context.checkboxes import Verdict
from ontolink.linker.context.cues import AFTER, BEFORE
from ontolink.linker.context.sentence import SEPARATORS, Sentence

_MAX_REACH = 60
_CUE_ROLES = frozenset(AFTER)
_ENDS = frozenset({"edge", "stop", "with", "verb", "patient", "that", *BEFORE})
_MAKES_OBJECT = frozenset({"verb", "with"})


def cue_after(sentence: Sentence, before: int, after: int, neutral: bool) -> Verdict | None:
    """The cue that is said of the mention between two units."""
    all_roles = sentence.roles
    joints: list[int] = []
    link = 0
    gap = 0
    unit = after - 1
    while (unit := unit + 1) - after < _MAX_REACH:
        roles = all_roles[unit]
        if not _CUE_ROLES.isdisjoint(roles):
            kind = next(kind for role, kind in AFTER.items() if role in roles)
            if "adjacent" in roles:
                return (kind, unit) if unit == after and not sentence.is_word(unit + 1) else None
            if not _points_back(sentence, unit, link) or ("mild-praise" in roles and not neutral):
                return None
            if joints and not _shares_predicate(sentence, joints, unit, link, neutral):
                return None
            if not link and gap > (4 if " " in sentence.words[unit] else 1 if neutral or kind != "normal" else 0):
                return None
            if kind == "normal" and gap and not neutral:
                return None
            bare = not link and not joints and not gap and " " not in sentence.words[unit]
            return (kind, unit) if bare or is_subject(sentence, before, bool(joints)) else None
        if "link" in roles:
            link = link or unit
        elif "filler" in roles:
            continue
        elif link or not _ENDS.isdisjoint(roles) or sentence.words[unit] in (":", "–"):
            return None
        elif "open" in roles:
            unit = sentence.past_brackets(unit, 1)
        elif "close" in roles:
            return None
        elif not SEPARATORS.isdisjoint(roles):
            joints.append(unit)
            gap = 0
        elif sentence.words[unit] != "-":
            gap += 1
    return None


def _points_back(sentence: Sentence, cue: int, link: int) -> bool:
    """In "ataxia, absent reflexes" the cue belongs to what follows it."""
    if sentence.words[cue + 1] in ("of", "for", "-") and " " not in sentence.words[cue]:
        return False
    if "last" in sentence.roles[cue]:
        return bool(link) and "edge" in sentence.roles[cue + 1]
    if link:
        return "uncertain-after" not in sentence.roles[cue] or not sentence.is_word(cue + 1)
    if "between" in sentence.roles[cue]:
        return True
    if not SEPARATORS.isdisjoint(sentence.roles[cue - 1]):
        return False
    return BEFORE.keys().isdisjoint(sentence.roles[cue]) or not sentence.is_word(cue + 1)


def _shares_predicate(sentence: Sentence, joints: list[int], cue: int, link: int, neutral: bool) -> bool:
    """Whether what is said of the last item of a list is said of the earlier ones."""
    roles, last = sentence.roles, joints[-1]
    if "comma" in roles[last] and (len(joints) == 1 or not link or "plural" not in roles[link]):
        return False
    if "normal-after" in roles[cue]:
        return neutral
    if len(joints) == 2 and joints[0] + 1 == last:
        return False
    if all(word in sentence.lexicon.neutral for word in sentence.words[last + 1 : link or cue]):
        return neutral
    return "or" in roles[last] or not link or "plural" in roles[link] or "copula" not in roles[link]


def is_subject(sentence: Sentence, before: int, in_list: bool) -> bool:
    """Whether the mention after this unit can be the subject of what follows, and is no object of what precedes."""
    own_item = True
    for unit in range(before, max(before - _MAX_REACH, 0), -1):
        roles = sentence.roles[unit]
        if "that" in roles or "open" in roles or ("stop" in roles and "verb" not in roles):
            return "takes-object" not in roles
        if not SEPARATORS.isdisjoint(roles):
            if not in_list or "comma" in sentence.roles[unit - 1]:
                return True
            own_item = False
        elif not _MAKES_OBJECT.isdisjoint(roles):
            return not own_item and "link" in roles and "asserted" in sentence.roles[unit + 1]
        elif own_item and ("preposition" in roles or "possessive" in roles):
            return "possessive" in roles and "edge" in sentence.roles[unit - 1]
    return True
