"""Finds whom a finding is said of."""

from ontolink.linker.context.after import is_subject
from ontolink.linker.context.sentence import SEPARATORS, Sentence

Person = tuple[str, int]
"""A subject, or "pronoun" where an earlier sentence decides, and the unit that gave it."""

_MAX_REACH = 150
_DETERMINER = frozenset({"determiner"})
_BEFORE_VERB = frozenset({"filler", "link"})
_FILLER = frozenset({"filler"})
_ATTRIBUTE = frozenset({"determiner", "adjacent", "normal-before"})
_SOMEONE = frozenset({"family", "other"})
_ENDS_RIGHT = frozenset({"edge", "stop", "patient", "that"})


def find_subject(sentence: Sentence, before: int, after: int) -> Person | None:
    """The person of the mention between two units, if its sentence names one."""
    if "family-adjacent" in sentence.roles[before]:
        return "family", before
    return _person_after(sentence, before, after) or _person_before(sentence, before, after)


def topic(sentence: Sentence) -> Person | None:
    """The person that a sentence is about by its end."""
    last = len(sentence.words) - 1
    return _person_before(sentence, last - 1, last)


def _kind(sentence: Sentence, unit: int) -> str:
    return "other" if "other" in sentence.roles[unit] else "family"


def _person_before(sentence: Sentence, before: int, after: int) -> Person | None:
    all_roles = sentence.roles
    new_clause = False  # a separator stands straight before the mention's verb: "and has [ataxia]"
    joined = verb = False
    pronoun = 0
    unit = before + 1
    while (unit := unit - 1) > 0 and before - unit < _MAX_REACH:
        roles = all_roles[unit]
        if not roles:
            continue
        if "close" in roles:
            unit = sentence.past_brackets(unit, -1)
        elif "pronoun" in roles:
            if "own" in all_roles[unit + 1]:
                continue
            if pronoun or not _after_relative(sentence, unit):
                return "pronoun", unit
            pronoun = unit
        elif "patient" in roles:
            if not _is_aside(sentence, unit) or " " in sentence.words[unit]:
                return "patient", unit
        elif not _SOMEONE.isdisjoint(roles):
            if _is_informant(sentence, unit, before):
                return "patient", unit
            if pronoun:
                return (_kind(sentence, unit), unit) if refers_to(sentence, unit, all_roles[pronoun]) else None
            if joined and verb and not new_clause and "verb" in all_roles[after]:
                return None
            if _is_described(sentence, unit, new_clause):
                return _kind(sentence, unit), unit
        elif "verb" in roles:
            if not verb:
                previous = sentence.skip(unit - 1, -1, _BEFORE_VERB)
                new_clause = not SEPARATORS.isdisjoint(all_roles[previous]) or sentence.words[previous] == "but"
            verb = True
        elif not verb and ("stop" in roles or "and" in roles):
            joined = True
    return ("pronoun", pronoun) if pronoun else None


def refers_to(sentence: Sentence, relative: int, pronoun: frozenset[str]) -> bool:
    """Whether "he" or "she" can only be this relative: "His mother is deaf and she has ataxia"."""
    sex = "female" if "female" in pronoun else "male"
    owner = sentence.words[max(relative - 3, 0) : relative]
    return sex in sentence.roles[relative] and ("his" if sex == "female" else "her") in owner


def _after_relative(sentence: Sentence, pronoun: int) -> bool:
    return any("family" in roles for roles in sentence.roles[max(pronoun - 30, 0) : pronoun])


def _is_aside(sentence: Sentence, unit: int) -> bool:
    """Whether a person is only the object of a preposition: "like his brother", "the sister of the patient"."""
    while "determiner" in sentence.roles[unit - 1] and "aside" not in sentence.roles[unit - 1]:
        unit -= 1
    return "aside" in sentence.roles[unit - 1]


def _is_informant(sentence: Sentence, person: int, before: int) -> bool:
    roles = sentence.roles
    if "kin-history" in roles[person] or any("own" in its for its in roles[person : before + 1]):
        return False
    unit = person + 1
    if "and" in roles[unit] and "family" in roles[unit + 1]:
        unit += 2
    while "telling" not in roles[unit] and not _BEFORE_VERB.isdisjoint(roles[unit]):
        unit += 1
    if "telling" not in roles[unit] or unit > before:
        return False
    # "Mother was noted to have", "father is reported as having".
    return not ("copula" in roles[unit - 1] and "asserted" in roles[unit])


def _is_described(sentence: Sentence, person: int, new_clause: bool) -> bool:
    """Whether the words after a relative describe the relative, and not the patient."""
    roles, words = sentence.roles, sentence.words
    if "kin-history" in roles[person]:
        return not new_clause or "edge" in roles[sentence.skip(person - 1, -1, _DETERMINER)]
    opener = sentence.skip(person - 1, -1, _DETERMINER)
    following = person + 1
    if "open" in roles[following]:
        following = sentence.past_brackets(following, 1) + 1
    following += words[following] == "," and words[following + 1] != "with"
    is_object = "verb" in roles[opener] or "patient" in roles[opener] or _is_aside(sentence, person)
    if "relative-clause" in roles[following]:
        return not (new_clause and is_object and words[following] == "with")
    if _introduces_patient(sentence, person):
        return False
    if "in" in roles[opener] and "as" in roles[opener - 1]:
        return False
    return not is_object or (_owns(sentence, person) and not new_clause) or _opens_sentence(sentence, opener)


def _owns(sentence: Sentence, person: int) -> bool:
    """ "Her mother's ataxia"."""
    return sentence.words[person + 1 : person + 3] == ["'", "s"] and sentence.is_word(person + 3)


def _introduces_patient(sentence: Sentence, person: int) -> bool:
    """Whether a relative only places the patient: "born to unrelated parents", "Case 2, the brother of case 1,"."""
    unit = person - 1
    while person - unit < 9 and (not sentence.roles[unit] or not _ATTRIBUTE.isdisjoint(sentence.roles[unit])):
        unit -= 1
    if "patient" in sentence.roles[unit] and sentence.words[unit].endswith((" of", " to")):
        return True
    if sentence.words[unit] == "to" and not {"born", "delivered"}.isdisjoint(sentence.words[:unit]):
        return True
    return "comma" in sentence.roles[unit] and sentence.words[person + 1] == "of"


def _opens_sentence(sentence: Sentence, opener: int) -> bool:
    """ "Examination of the mother showed" is about the mother."""
    return "of" in sentence.words[opener + 1 : opener + 2] and all(
        "verb" not in roles and "patient" not in roles for roles in sentence.roles[:opener]
    )


def _person_after(sentence: Sentence, before: int, after: int) -> Person | None:
    """ "Deafness in an uncle", "deafness (uncle)", "deafness: uncle"."""
    all_roles, words = sentence.roles, sentence.words
    in_list = link = False
    for unit in range(after, min(after + 30, len(words))):
        roles = all_roles[unit]
        if "in" in roles or (unit == after and "colon" in roles):
            person = sentence.skip(unit + 1, 1, _DETERMINER)
            if not _SOMEONE.isdisjoint(all_roles[person]) or "family-after" in all_roles[person]:
                if "as" in all_roles[unit - 1] or "kin-history" in all_roles[person]:
                    return None
                if "colon" in roles and "verb" in all_roles[sentence.skip(person + 1, 1, _FILLER)]:
                    return None
                if words[person] in ("family", "families") and words[unit] == "in" and words[person - 1] != "the":
                    return None
                direct = not in_list and not link and all_roles[unit - 1].isdisjoint(("asserted", "absent-after"))
                if direct or is_subject(sentence, before, in_list):
                    return _kind(sentence, person), person
                return None
        if not _ENDS_RIGHT.isdisjoint(roles) or (words[unit] == "also" and not link):
            return None
        if "verb" in roles:
            if "link" not in roles and "asserted" not in roles and not words[unit].startswith("occur"):
                return None
            link = True
        elif not SEPARATORS.isdisjoint(roles):
            if link:
                return None
            in_list = True
    return None
