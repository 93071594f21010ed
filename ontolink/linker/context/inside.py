"""Reads a mention's own words. A cue among them is part of the term ("absent speech"), with few exceptions."""

from ontolink.linker.context.checkboxes import Verdict
from ontolink.linker.context.sentence import Sentence

_QUALIFIES = frozenset({"with", "preposition", "absent-before"})


def is_neutral(sentence: Sentence, units: list[int]) -> bool:
    """Whether the units only name a part or a function, and nothing amiss with it."""
    neutral, words, roles = sentence.lexicon.neutral, sentence.words, sentence.roles
    return all(
        words[unit] in neutral or "normal-before" in roles[unit] or not words[unit][:1].isalpha() for unit in units
    )


def cue_inside(sentence: Sentence, units: list[int], neutral: bool) -> Verdict | None:
    """A mention that calls a part normal ("normal lips") or denies a fault ("palate is not high") is no finding."""
    words, all_roles = sentence.words, sentence.roles
    for place, unit in enumerate(units):
        roles = all_roles[unit]
        if "normal-before" in roles:
            # "Atresia with intact septum" and "loss of normal curvature" are findings.
            if all(_QUALIFIES.isdisjoint(all_roles[other]) for other in units[:place]) and (
                neutral or "mild-praise" not in roles
            ):
                return "normal", unit
        elif ("not" in roles and "adjacent" not in roles) or words[unit] in ("no", "no evidence", "no history"):
            leads = "not" in roles or all(words[other] in sentence.lexicon.neutral for other in units[:place])
            if leads and _names_fault(sentence, units[place + 1 :]):
                return "absent", unit
    return None


def _names_fault(sentence: Sentence, units: list[int]) -> bool:
    """Whether the words name something amiss before any preposition: "ear pits", but not "response to pain"."""
    lexicon = sentence.lexicon
    for unit in units:
        word = sentence.words[unit]
        if word in lexicon.abnormal or word.endswith(lexicon.disorder_endings):
            return True
        if "carrier" not in sentence.roles[unit] and not _QUALIFIES.isdisjoint(sentence.roles[unit]):
            break
    return False
