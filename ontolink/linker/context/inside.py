"""Reads a mention's own words. A cue among them is part of the term ("absent speech"), with few exceptions."""

from ontolink.linker.context.units import ABSENT, NONE, NORMAL, Sentence, Verdict, rule


@rule
def is_neutral(s: Sentence, before: int, after: int) -> bool:
    """Whether the mention only names a part or a function, and nothing amiss with it."""
    for unit in range(before + 1, after):
        it = s[unit]
        if it.inside and it.word and not (it.neutral or it.normal_before or it.denial):
            return False
    return True


@rule
def cue_inside(s: Sentence, before: int, after: int, neutral: bool) -> Verdict:
    """A mention that calls a part normal ("normal lips") or denies a fault ("palate is not high") is no finding."""
    qualified, only_parts = False, True
    for unit in range(before + 1, after):
        it = s[unit]
        if not it.inside:
            continue
        if it.normal_before:
            # "Atresia with intact septum" and "loss of normal curvature" are findings.
            if not (qualified or s[unit - 1].digit) and (neutral or not it.mild_praise):
                return NORMAL, unit
        elif it.denial:
            if neutral or (
                unit == before + 1 and s[unit + 1].preposition and s[unit + 1].inside
            ):  # "afebrile", but not "afebrile seizures"
                return ABSENT, unit
        elif ((it.negator and not it.adjacent) or (it.bare_no and only_parts)) and _names_fault(s, unit + 1, after):
            return ABSENT, unit
        qualified, only_parts = qualified or it.qualifies, only_parts and it.neutral
    return NONE


@rule
def _names_fault(s: Sentence, start: int, after: int) -> bool:
    """Whether the words name something amiss before any preposition: "ear pits", but not "response to pain"."""
    for unit in range(start, after):
        it = s[unit]
        if it.inside and (it.abnormal or it.disorder):
            return True
        if it.inside and (it.qualifies or it.stop) and not it.carrier:
            break
    return False
