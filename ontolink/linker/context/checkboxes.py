"""Form-style answers: "Seizures: no", "[ ] Seizures", "Seizures (-)"."""

from ontolink.linker.context.sentence import SEPARATORS, Sentence

Verdict = tuple[str, int]
"""A status, or "normal", and the unit that gave it."""

_ANSWERS = {"answer-absent": "absent", "answer-present": "present", "answer-uncertain": "uncertain"}
_BOXES = frozenset({"box-absent", "box-present"})
_COLON = frozenset({"colon"})
_AFTER_ANSWER = SEPARATORS | {"edge", "close", "open", "colon", "stop", "preposition"}
FORM_ROLES = frozenset({*_ANSWERS, *_BOXES})


def form_answer(sentence: Sentence, before: int, after: int) -> Verdict | None:
    """What a tick box or a short answer says of the mention between two units."""
    if not _BOXES.isdisjoint(sentence.present) and (verdict := _box(sentence, before, after)):
        return verdict
    roles, words = sentence.roles, sentence.words
    colon = _question_end(sentence, after)
    unit = sentence.skip(colon, 1, _COLON)
    if unit == colon:
        # With no colon, only a last word counts, as in a table: "Tremor    no".
        if "bare-answer" not in roles[unit] or "edge" not in roles[unit + 1]:
            return None
    elif words[unit - 1] == "?" and "edge" in roles[unit]:
        return "uncertain", unit - 1
    for role, status in _ANSWERS.items():
        if role in roles[unit] and _stands_alone(sentence, unit):
            return status, unit
    return None


def _question_end(sentence: Sentence, after: int) -> int:
    """The colon of "Fever or chills: no" and "Seizures (any type): no", or else the unit after the mention."""
    roles = sentence.roles
    if "open" in roles[after]:
        closed = sentence.past_brackets(after, 1) + 1
        return closed if "colon" in roles[closed] else after
    if "or" in roles[after] or ("comma" in roles[after] and sentence.words.count(":") == 1):
        for unit in range(after, min(after + 10, len(roles))):
            if sentence.words[unit] in (":", "?"):
                return unit if "edge" not in roles[unit + 1] else after
    return after


def _stands_alone(sentence: Sentence, unit: int) -> bool:
    """Whether a word is the whole answer, and does not start a phrase as in "Eyes: no ptosis"."""
    following = sentence.roles[unit + 1]
    if not _AFTER_ANSWER.isdisjoint(following):
        return sentence.words[unit + 1] not in ("=", "/", "of")
    if not sentence.words[unit].isalpha():
        return False
    next_question = ":" in sentence.words[unit + 2 : unit + 4]
    return next_question or "firm-answer" in sentence.roles[unit]


def _box(sentence: Sentence, before: int, after: int) -> Verdict | None:
    roles = sentence.roles
    unit = sentence.skip(after, 1, _COLON)
    if choice := _ticked_choice(sentence, unit):
        return choice
    first = next(unit for unit, its in enumerate(roles) if not _BOXES.isdisjoint(its))
    boxes_lead = first <= before and not sentence.words[first - 1][:1].isalnum()
    if boxes_lead or _BOXES.isdisjoint(roles[unit]):
        unit = before
        while boxes_lead and (sentence.is_word(unit) or "or" in roles[unit]):
            unit -= 1
    if _BOXES.isdisjoint(roles[unit]):
        return None
    return "absent" if "box-absent" in roles[unit] else "present", unit


def _ticked_choice(sentence: Sentence, unit: int) -> Verdict | None:
    """The ticked one of "[ ] yes [x] no" or "yes [ ] no [x]"."""
    units = range(unit, min(unit + 6, len(sentence.roles)))
    ticked, choices = None, 0
    for one, other in zip(units[::2], units[1::2], strict=False):
        box, answer = (other, one) if _BOXES.isdisjoint(sentence.roles[one]) else (one, other)
        status = next((status for role, status in _ANSWERS.items() if role in sentence.roles[answer]), None)
        if status is None or _BOXES.isdisjoint(sentence.roles[box]):
            break
        choices += 1
        if "box-present" in sentence.roles[box]:
            ticked = (status, answer)
    return ticked or (("uncertain", unit) if choices > 1 else None)
