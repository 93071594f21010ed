"""Finds the cue that governs a mention from its left, by walking back until something ends the scope."""

from ontolink.linker.context.checkboxes import Verdict
from ontolink.linker.context.cues import BEFORE
from ontolink.linker.context.sentence import SEPARATORS, Sentence

MAX_REACH = 150
"""Units that a cue can lie from a mention."""

_PERSON = frozenset({"patient", "family", "other"})
_CLAUSE_START = SEPARATORS | {"edge", "stop", "verb", "colon"}
_LIST_END = frozenset({"edge", "stop", "verb", "with", "close", "patient", *BEFORE})
_FILLER = frozenset({"filler"})
_CUE_ROLES = frozenset(BEFORE)


class _Path:
    """What lies between a mention and the unit that the walk has reached."""

    __slots__ = ("after", "before", "gap", "item", "joints", "neutral", "verb")

    def __init__(self, before: int, after: int, neutral: bool) -> None:
        self.before, self.after, self.neutral = before, after, neutral
        self.item = before + 1  # where the mention's own list item starts
        self.gap = 0  # words of that item before the mention
        self.joints: list[str] = []  # separators, nearest first
        self.verb = False


def cue_before(sentence: Sentence, before: int, after: int, neutral: bool) -> Verdict | None:
    """The cue that reaches the mention between two units. A `neutral` mention names a part, not a fault of it."""
    all_roles, words = sentence.roles, sentence.words
    path = _Path(before, after, neutral)
    joints = path.joints
    unit = before + 1
    while (unit := unit - 1) > 0 and before - unit < MAX_REACH:
        roles = all_roles[unit]
        if not roles:
            if not joints and words[unit] != "-":
                path.gap += 1
            continue
        if not _CUE_ROLES.isdisjoint(roles) and _points_forward(sentence, unit):
            kind = next(kind for role, kind in BEFORE.items() if role in roles)
            if _reaches(sentence, unit, kind, path):
                return kind, unit
            if kind != "uncertain" and "mild-praise" not in roles and "adjacent" not in roles:
                return None
        elif "stop" in roles:
            return None
        elif "close" in roles:
            unit = sentence.past_brackets(unit, -1)
        elif not SEPARATORS.isdisjoint(roles):
            joint = "or" if "or" in roles else "and" if "and" in roles else "comma"
            if path.verb and joint != "or":
                return None
            if not joints:
                path.item = unit + 1
            joints.append(joint)
        elif "verb" in roles:
            # A participle inside a phrase, as in "no reported seizures", starts no clause.
            path.verb = path.verb or "link" in roles or "absent-before" not in all_roles[unit - 1]
        elif words[unit] in (":", "–"):
            if not _CUE_ROLES.isdisjoint(all_roles[unit - 1]):
                continue
            return None
        elif "carrier" in roles or "filler" in roles:
            continue
        elif "with" in roles or "preposition" in roles or "possessive" in roles:
            if not path.verb and not _passes_phrase(sentence, unit, path):
                return None
        elif not joints:
            path.gap += 1
    return None


def _points_forward(sentence: Sentence, unit: int) -> bool:
    """A word that ends its own statement, as in "Tremor: no," or "gait normal and", governs nothing after it."""
    return SEPARATORS.isdisjoint(sentence.roles[unit + 1]) or "clause" in sentence.roles[unit]


def _passes_phrase(sentence: Sentence, unit: int, path: _Path) -> bool:
    """A scope passes "no pain on walking or [tremor]", but not "no drugs for [tremor]"."""
    if path.joints:
        return "with" not in sentence.roles[unit] or path.joints[-1] != "and"
    if "possessive" in sentence.roles[unit]:
        return "hypothetical-before" in sentence.present
    return path.neutral and "with" not in sentence.roles[unit]


def _reaches(sentence: Sentence, cue: int, kind: str, path: _Path) -> bool:
    roles, joints = sentence.roles[cue], path.joints
    if path.verb and "clause" not in roles:
        # "No relative has ataxia".
        return sentence.words[cue].startswith("no") and any(
            not _PERSON.isdisjoint(its) and "pronoun" not in its for its in sentence.roles[cue + 1 : cue + 3]
        )
    if kind == "normal":
        if path.neutral:
            return path.gap <= 3 and path.before - cue <= 14
        return not joints and not path.gap and "mild-praise" not in roles and not _said_of_previous(sentence, cue)
    if kind == "uncertain" and any("confirms" in its for its in sentence.roles[path.after : path.after + 3]):
        return False
    if "adjacent" in roles:
        return cue == path.before
    if "near" in roles:
        if not joints:
            return path.gap <= (1 if "not" in roles else 3)
        if "absent-after" in roles and "not" not in roles and _said_of_previous(sentence, cue):
            return False
        return path.before - cue < 12 and _is_alternative(sentence, path)
    if not joints:
        return path.gap <= 8
    return _takes_list(sentence, cue, path)


def _said_of_previous(sentence: Sentence, cue: int) -> bool:
    return "link" in sentence.roles[sentence.skip(cue - 1, -1, _FILLER)]


def _is_alternative(sentence: Sentence, path: _Path) -> bool:
    """Whether the mention is an item of a list that is joined by "or"."""
    if path.joints[0] == "or":
        return True
    if "or" in path.joints and sentence.words[path.item - 1] == "," and _closed_by_or(sentence, path):
        return False
    unit = path.after
    while _LIST_END.isdisjoint(roles := sentence.roles[unit]) or sentence.words[unit] == "nor":
        if "or" in roles and sentence.words[unit] != "/":
            return True
        if "and" in roles and "comma" in sentence.roles[unit - 1]:
            return False
        unit = 1 + (sentence.past_brackets(unit, 1) if "open" in roles else unit)
    return False


def _closed_by_or(sentence: Sentence, path: _Path) -> bool:
    """Whether the item before the mention's was the last of its list: "no pits or tags, [small ears]"."""
    unit = path.item - 2
    while unit > 0 and SEPARATORS.isdisjoint(sentence.roles[unit]):
        unit -= 1
    return sentence.words[unit] in ("or", "nor")


def _takes_list(sentence: Sentence, cue: int, path: _Path) -> bool:
    """Whether a cue before an earlier item of a list holds for the mention's item too."""
    roles, joints = sentence.roles, path.joints
    if _is_alternative(sentence, path):
        return True
    if _asserted(sentence, path):
        return False
    if joints[0] == "and" and sentence.words[path.item - 2] == "," and joints[2:3] != ["comma"]:
        return False  # ", and" after one item, or after a finished list, starts a clause
    if "list" in roles[cue] or "carrier" in roles[cue + 1] or "carrier" in roles[min(cue + 2, path.before)]:
        return "or" not in joints or sentence.words[path.item - 1] == "/" or "list" in roles[cue]
    if "absent-before" not in roles[cue]:
        return joints == ["and"]
    # A bare "no" in a run of observations denies only its own item: "ptosis, no cataract, short neck".
    opener = sentence.skip(cue - 1, -1, _FILLER)
    if not SEPARATORS.isdisjoint(roles[opener]) or _CLAUSE_START.isdisjoint(roles[opener]) or "or" in joints:
        return False
    if sentence.words[cue] == "without" or "absent-before" in frozenset().union(*roles[path.after :]):
        return False
    return len(joints) > 1 or joints == ["and"] or not _described(sentence, path)


def _asserted(sentence: Sentence, path: _Path) -> bool:
    """Whether the mention's item is a statement of its own: "mild [ptosis]", "[ptosis] is present"."""
    roles = sentence.roles
    if "affirming" in roles[path.item] or "possessive" in roles[path.item]:
        return True
    following = roles[path.after]
    if "verb" in following:
        return "plural" not in following or "link" not in following or path.joints[0] == "comma"
    return len(path.joints) == 1 and (sentence.words[path.after] == "present" or "dates" in following)


def _described(sentence: Sentence, path: _Path) -> bool:
    """Whether the item reads as an observation ("high palate"), not as the name of a symptom."""
    words = sentence.words[path.item : path.after]
    return sentence.words[path.after] != "," and (len(words) > 1 or ":" in sentence.words[: path.item])
