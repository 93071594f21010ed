"""Finds whom a finding is said of, as far as its own sentence tells."""

from ontolink.linker.context.after import is_subject
from ontolink.linker.context.units import (
    NONE,
    Record,
    Sentence,
    Verdict,
    end_of,
    find,
    is_word,
    past_brackets,
    phrase_start,
    rule,
    skip,
)

PATIENT, FAMILY, OTHER, PRONOUN, INFORMANT = range(5)
"""Besides the subjects: "he" or "she", whom an earlier sentence decides, and someone who only tells of the finding."""

_MAX_REACH = 150


@rule
def find_subject(s: Sentence, before: int, after: int, to_parents: bool) -> Verdict:
    """The person of the mention between two units. In a letter `to_parents`, "your son" is the patient."""
    if s[before].family_adjacent:
        return FAMILY, before
    attribute = after == before + 2 and s[after].someone and not s[after].kin_history and s[before].determiner
    if attribute and not is_role(s, after):
        return kind_of(s[after]), after  # "a [deaf] uncle"
    person = _person_after(s, before, after)
    if not person[1]:
        person = _person_before(s, before, after)
    if person[0] == FAMILY:
        shared = find(s.shared, after, after + 8)
        if shared or (to_parents and s[person[1]].offspring and s[skip(s.kin_word, person[1] - 1, -1)].addressed):
            return PATIENT, shared or person[1]
    return person


@rule
def kind_of(person: Record) -> int:
    return OTHER if person.other else FAMILY


@rule
def _person_before(s: Sentence, before: int, after: int) -> Verdict:
    new_clause = False  # a separator stands straight before the mention's verb: "and has [ataxia]"
    joined = verb = separated = False
    owner = phrase_start(s, before)
    owner = owner if s[owner].personal_possessive else 0
    unit = before + 1
    while unit > 1 and before - unit < _MAX_REACH:
        unit -= 1
        it = s[unit]
        if it.close:
            unit = past_brackets(s, unit, -1)
        elif it.pronoun:
            return PRONOUN, unit
        elif (it.patient or it.people) and s[unit + 1].relative_clause and s[skip(s.determiner, unit - 1, -1)].parent:
            return FAMILY, skip(s.determiner, unit - 1, -1)  # "the mother of a boy with"
        elif it.patient:
            if s[skip(s.kin_word, unit - 1, -1)].owns and find(s.someone, unit - 5, unit):
                relative = find(s.someone, unit - 5, unit)  # "her sister's baby"
                return kind_of(s[relative]), relative
            if s[unit - 1 - s[unit - 1].comma].someone and not it.word:
                continue  # "her brother, [Name],"
            if it.phrase or not _is_aside(s, unit):
                return PATIENT, unit
        elif it.someone:
            if _is_patient(s, unit):
                return PATIENT, unit
            if is_informant(s, unit, before) or _tends_another(s, unit, before, owner):
                return INFORMANT, unit
            if joined and verb and not new_clause and s[after].verb:
                return NONE
            if separated and find(s.absent_before, unit - 3, unit) and not it.kin_history and not verb:
                continue  # "no sick contacts, no [fever]"
            if _is_described(s, unit, new_clause):
                return kind_of(it), unit
        elif it.colon and not (find(s.kin, unit - 4, unit) or s[unit - 1].grammar):
            return NONE
        elif it.verb:
            if not verb:
                previous = s[skip(s.before_verb, unit - 1, -1)]
                new_clause = previous.separator or previous.contrast
            verb = True
        elif not verb:
            joined, separated = joined or it.stop or it.conjunction, separated or it.comma
    if owner and not s[owner].sex:
        return PATIENT, owner
    opener = 1 if s[1].personal_possessive and s[1].sex and not s[skip(s.kin_word, 2, 1)].someone else owner
    return (PRONOUN, opener) if opener else NONE


@rule
def _is_aside(s: Sentence, unit: int) -> bool:
    """Whether a person is only the object of a preposition: "like his brother", "the sister of the patient"."""
    while s[unit - 1].determiner and not (s[unit - 1].aside and not s[unit - 2].partitive):
        unit -= 1
    return s[unit - 1].aside


@rule
def _is_patient(s: Sentence, person: int) -> bool:
    """Whether the patient is this person ("a mother of three"), or stands with them ("he and his brother")."""
    opener = person - 1
    while s[opener].determiner or s[opener].digit or s[opener].period or s[opener].age_word or s[opener].filler:
        opener -= 1
    partner = s[opener - 1]
    if (s[opener].conjunction or s[opener].plus) and partner.patient and not partner.writer:
        return not _is_aside(s, opener - 1) or s[opener - 2].partitive
    if s[person + 1].comma and s[person + 2].shared:
        return True
    return not s[person].kin_history and is_role(s, person)


@rule
def is_role(s: Sentence, person: int) -> bool:
    """Whether the word describes the patient: "this young father", "she is a carer", "a 60-year-old mother of two"."""
    it, unit = s[person], person - 1
    while person - unit < 9 and not s[unit].introduces and _describes_person(s[unit]):
        unit -= 1
    opener = s[unit - int(s[unit].introduces)]
    if s[unit].introduces and (opener.copula or opener.comma) and s[skip(s.filler, unit - 2, -1)].patient:
        return not (opener.comma and s[person + 1].conjunction)
    if not (it.parent or it.other) or not (s[unit].introduces or opener.edge or opener.copula):
        return False
    if s[unit].introduces and s[unit].possessive:
        return not s[person + 1].owns
    of = skip(s.hyphen, person + 1, 1)
    children = skip(s.hyphen, of + 1, 1)
    if s[of].of and (s[children].number > 0 or s[children].twins) and not s[children + 1].someone:
        return not opener.aside
    presented = (
        (it.other and not opener.aside)
        or opener.edge
        or opener.visit
        or opener.counsel
        or (opener.copula and not s[unit - 2].there)
    )
    return presented and find(s.age_word, unit, person) > 0 and not find(s.family_adjacent, unit, person)


@rule
def _describes_person(word: Record) -> bool:
    plain = is_word(word) and not (word.possessive or word.article or word.patient or word.owns or word.someone)
    return plain or word.hyphen or word.age_word


@rule
def is_informant(s: Sentence, person: int, before: int) -> bool:
    """Whether the person only brings the patient, or tells of them."""
    if s[person].kin_history or find(s.own, person, before + 1):
        return False
    unit = person + 1
    if s[unit].conjunction and s[skip(s.determiner, unit + 1, 1)].someone:
        unit = skip(s.determiner, unit + 1, 1) + 1
    if s[unit].comma:  # "His wife, who is a nurse, reports"
        closing = find(s.comma, unit + 1, min(unit + 12, before))
        unit = closing + 1 if closing and s[skip(s.link, closing + 1, 1)].telling else unit + 1
    relative = s[unit].relative_clause and not s[unit].attaches
    opener = skip(s.determiner, person - 1, -1)
    escorted = s[opener].escorts or (s[opener].aside and find(s.brings, opener - 7, opener) > 0)
    if escorted and not (relative or s[unit].before_verb):
        return True
    unit += relative
    while not s[unit].telling and s[unit].before_verb:
        unit += 1
    # "Mother was noted to have", "father is reported as having".
    return (
        s[unit].telling
        and unit <= before
        and not (s[unit - 1].copula and (s[unit].asserted or s[unit + 1].infinitive) and not s[unit].counsel)
    )


@rule
def _tends_another(s: Sentence, person: int, before: int, owner: int) -> bool:
    """ "Mum collects the cream for his [eczema]", "his son found him [confused]"."""
    if s[person].kin_history:
        return False
    if owner > person and (s[owner].addressed or s[person].plural or s[person].sex + s[owner].sex == 3):
        return True
    # A finding with "the" is the one that the note is about: "Dad smokes outdoors and the [wheeze] is better".
    start = phrase_start(s, before)
    if s[start].definite and start > person + 2 and (s[start - 1].stop or s[start - 1].separator):
        return True
    carried = find(s.object_pronoun, person + 2, min(person + 6, before + 1))
    return carried > 0 and s[carried].sex != s[person].sex and not find(s.relative_clause, person, carried)


@rule
def _is_described(s: Sentence, person: int, new_clause: bool) -> bool:
    """Whether the words after a relative describe the relative, and not the patient."""
    opener = skip(s.determiner, person - 1, -1)
    if s[person].kin_history:
        return not new_clause or s[opener].edge
    following = past_brackets(s, person + 1, 1) + 1 if s[person + 1].open else person + 1
    following += s[following].comma and not s[following + 1].attaches
    aside = _is_aside(s, person) and not (s[opener].likening and s[person + 1].factual)  # "as his uncle had"
    is_object = aside or s[opener].patient or (s[opener].verb and not s[person + 1].verb)
    if s[following].relative_clause:
        return not (new_clause and is_object and s[following].attaches)
    if _introduces_patient(s, person) or (s[opener].within and s[opener - 1].likening):
        return False
    owns = s[person + 1].owns and is_word(s[person + 2])
    opens = s[opener + 1].of and s[opener].looks_at and not (find(s.verb, 0, opener) or find(s.patient, 0, opener))
    return not is_object or (owns and not new_clause) or opens


@rule
def _introduces_patient(s: Sentence, person: int) -> bool:
    """Whether a relative only places the patient: "born to unrelated parents", "Case 2, the brother of case 1,"."""
    unit = person - 1
    while person - unit < 9 and (
        s[unit].determiner or s[unit].age_word or s[unit].hyphen or (is_word(s[unit]) and not s[unit].patient)
    ):
        unit -= 1
    if s[unit].descends or (s[unit].infinitive and find(s.born, 0, unit)):
        return True
    return s[unit].comma and s[person + 1].of


@rule
def _person_after(s: Sentence, before: int, after: int) -> Verdict:
    """ "Deafness in an uncle", "deafness (uncle)", "deafness: uncle"."""
    in_list = link = False
    for unit in range(after, min(after + 30, end_of(s))):
        it = s[unit]
        if it.within or (unit == after and it.asks):
            person = skip(s.determiner, unit + 1, 1)
            if s[person].someone or s[person].family_after:
                partner = skip(s.determiner, person + 2 + s[person + 2].within, 1)
                if s[unit - 1].likening or s[person].kin_history:
                    return NONE
                if s[person + 1].conjunction and (s[partner].personal or s[partner].own) and not s[partner + 1].verb:
                    return PATIENT, partner
                if it.asks and s[skip(s.filler, person + 1, 1)].verb:
                    return NONE
                if s[person].family_after and it.within and not (s[person - 1].definite or s[person - 1].possessive):
                    return NONE
                direct = not (in_list or link or s[unit - 1].asserted or s[unit - 1].absent_after)
                listed = not link and (s[person].family_after or not find(s.factual, 0, before + 1))
                return (kind_of(s[person]), person) if direct or listed or is_subject(s, before, in_list) else NONE
        if it.stop or it.patient or it.that or (it.also and not link):
            return NONE
        if it.verb:
            if not (it.link or it.asserted or it.occurs):
                return NONE
            link = True
        elif it.separator:
            if link:
                return NONE
            in_list = True
    return NONE
