"""Follows whom a note is talking about from sentence to sentence."""

import numpy as np

from ontolink.linker.context.subject import (
    FAMILY,
    INFORMANT,
    OTHER,
    PATIENT,
    PRONOUN,
    find_subject,
    is_informant,
    is_role,
    kind_of,
)
from ontolink.linker.context.units import Record, Sentence, end_of, find, rule, skip

TOPIC = np.dtype(
    [
        ("person", np.int64),  # the last one named in this paragraph, if it was not the patient
        ("start", np.int64),
        ("end", np.int64),
        ("sex", np.int64),  # 0 if unknown
        ("several", np.bool_),
        ("died", np.bool_),
        ("hold", np.int64),  # how firmly the text is about them
        ("patient_sex", np.int64),
        ("to_patient", np.bool_),  # the patient is called "you"
        ("patient_named", np.bool_),  # the last sentence was about the patient, in so many words
        ("general", np.bool_),  # the last sentence described a disease
    ],
    align=True,
)
_MENTIONED, _DESCRIBED, _FOLLOWED = range(3)

Whose = tuple[int, int, int]
"""A subject, and the characters that gave it."""


@rule
def whose(s: Sentence, before: int, after: int, topic: Record, in_family: bool) -> Whose:
    """The subject of the mention between two units. Start and end are 0 where only a family history's heading tells."""
    person, unit = find_subject(s, before, after, not topic.to_patient)
    if person == PRONOUN and is_informant(s, unit, before) and (topic.hold == _MENTIONED or not topic.person):
        person = INFORMANT
    if person == PRONOUN:
        relative = _named_earlier(s, unit, topic)
        if relative:
            return kind_of(s[relative]), s[relative].start, s[relative].end
        if topic.person and not find(s.someone, 0, unit) and _stands_for_topic(s, unit, topic, in_family):
            return topic.person, topic.start, topic.end
        if in_family and (is_informant(s, unit, before) or find(s.someone, unit, after)):
            return FAMILY, 0, 0
    elif topic.person and person != FAMILY and find(s.post_mortem, 0, before) and not s[unit].personal_possessive:
        return topic.person, topic.start, topic.end
    elif person == INFORMANT or (person == PATIENT and unit):
        # In a family history, "she reports deafness" is still about the family.
        if in_family and (person == INFORMANT or s[skip(s.filler, unit + 1, 1)].telling):
            return FAMILY, 0, 0
    elif unit:
        return person, s[unit].start, s[unit].end
    elif topic.person and _tells_more(s, topic):
        return topic.person, topic.start, topic.end
    elif in_family and not topic.patient_named:
        return FAMILY, 0, 0
    return PATIENT, 0, 0


@rule
def _named_earlier(s: Sentence, pronoun: int, topic: Record) -> int:
    """The relative in the same sentence who alone can be "he" or "she": "His mother is deaf and she has ataxia"."""
    relative, sex = find(s.someone, pronoun - 30, pronoun), s[pronoun].sex
    if not relative or (s[relative].sex != sex and (s[relative].sex or s[relative].plural)):
        return 0
    if s[pronoun + 1].own:
        return relative if s[relative].sex and is_informant(s, relative, pronoun) else 0
    owner = s[find(s.personal_possessive, relative - 3, relative)]
    patient_sex = owner.sex or (0 if is_informant(s, relative, pronoun) else topic.patient_sex)
    if owner.addressed or topic.to_patient:
        return relative if topic.to_patient or not s[relative].offspring else 0
    return relative if patient_sex and patient_sex != sex and not s[relative].kin_history else 0


@rule
def _stands_for_topic(s: Sentence, pronoun: int, topic: Record, in_family: bool) -> bool:
    sex, end = s[pronoun].sex, end_of(s)
    if topic.several or (topic.sex != sex and (topic.sex or topic.person == OTHER)):
        return False
    if topic.to_patient or topic.person == OTHER or (topic.patient_sex and topic.patient_sex != sex):
        return True
    outlives = topic.died and s[pronoun].pronoun and not s[skip(s.filler, pronoun + 1, 1)].past
    if outlives or s[pronoun + 1].own or find(s.visit, 0, end):
        return False
    if s[find(s.someone, pronoun, end)].sex == sex:  # "He had, like his brother, ..."
        return False
    if topic.hold == _DESCRIBED:
        return in_family or topic.died or find(s.also, pronoun, pronoun + 4) > 0
    return topic.hold == _FOLLOWED


@rule
def _tells_more(s: Sentence, topic: Record) -> bool:
    """Whether a sentence that names nobody goes on with the story of a relative."""
    end = end_of(s)
    if find(s.visit, 0, end) or find(s.colon, 0, 4) or s[0].breaks:
        return False
    if s[1].stands_for_people and (topic.several or topic.hold) and (s[2].verb or s[2].past or s[2].of or s[2].filler):
        return True
    if topic.hold == _MENTIONED:
        return False
    return find(s.past, 0, end) > 0 and (topic.died or (topic.hold == _FOLLOWED and s[1].refers_back))


@rule
def follow(s: Sentence, topic: Record, in_family: bool) -> None:
    """Bring `topic` past this sentence."""
    end = end_of(s)
    relative, personal = find(s.someone, 0, end), find(s.personal, 0, end)
    if not (relative or personal or topic.person):
        return
    person, start, _ = whose(s, end - 1, end, topic, in_family)
    if person and start == topic.start and topic.person:
        topic.hold, topic.died = _FOLLOWED, topic.died or find(s.died, 0, end) > 0
        topic.sex = topic.sex or s[find(s.pronoun, 0, end)].sex
        return
    _note_patient(s, topic, relative, person)
    topic.patient_named = (topic.patient_named or find(s.patient, 0, end) > 0) and not (person or relative)
    if not relative or s[relative].kin_history or is_role(s, relative):
        topic.person, topic.hold = 0 if personal and not topic.to_patient else topic.person, _MENTIONED
        return
    while start and relative > 1 and s[relative].start > start:
        relative -= 1
    it = s[relative]
    topic.hold = _hold(s, relative, topic, in_family) if start else _MENTIONED
    topic.person, topic.start, topic.end, topic.sex, topic.several = kind_of(it), it.start, it.end, it.sex, it.plural
    topic.died = find(s.died, relative, end) > 0
    if s[relative + 1].owns and find(s.patient, relative + 2, relative + 5):
        topic.sex = 0  # "her sister's baby"
    if it.offspring and s[relative - 1].addressed and not topic.to_patient:
        topic.person = PATIENT


@rule
def _hold(s: Sentence, relative: int, topic: Record, in_family: bool) -> int:
    """A relative is followed when their illness opens a paragraph, or comes in the midst of talk about the family."""
    end = end_of(s)
    passing = find(s.unaffected, relative, end) or find(s.aside, relative - 2, relative)
    if s[relative].other or (passing and not in_family):
        return _MENTIONED
    opens = (s[0].breaks or topic.person) and not find(s.verb, 0, relative)
    return _FOLLOWED if opens and (find(s.ailing, relative, end) or find(s.past, relative, end)) else _DESCRIBED


@rule
def _note_patient(s: Sentence, topic: Record, relative: int, person: int) -> None:
    """Learn the patient's sex, or that they are the reader, from the first word that can only mean them."""
    for unit in range(1, end_of(s)):
        it = s[unit]
        if it.someone and person:
            return
        if it.addressed and (s[unit + 1].factual or s[unit + 1].parent) and not topic.patient_sex:
            topic.to_patient = True
        elif it.personal and it.sex and not (topic.person and it.sex == topic.sex and relative > unit):
            if not (topic.person or find(s.someone, 0, unit)) or it.possessive:
                topic.patient_sex, topic.to_patient = it.sex, False
            return
