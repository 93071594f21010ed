"""Finds what a whole clause is doing: giving advice, listing risks or a differential, or describing a disease."""

from ontolink.linker.context.units import (
    HYPOTHETICAL,
    NONE,
    UNCERTAIN,
    Sentence,
    Verdict,
    end_of,
    find,
    is_owned,
    opens_jotting,
    phrase_start,
    rule,
    skip,
)


@rule
def frame(s: Sentence, before: int, after: int, general: bool) -> Verdict:
    """The frame of the mention between two units. `general` says that the last sentence described a disease."""
    if is_owned(s, before):
        return NONE
    verdict = _listed(s, before)
    if verdict[1]:
        return verdict
    cue = in_general(s, before, general) or _share_after(s, after)
    return (HYPOTHETICAL, cue) if cue else NONE


@rule
def is_stated(s: Sentence, start: int, before: int) -> bool:
    """Whether a statement of fact about the patient opens in this range: "she has", "presented with"."""
    for unit in range(max(start, 1), before + 1):
        it = s[unit]
        if it.states or (it.patient and s[skip(s.filler, unit + 1, 1)].factual):
            return True
    return False


@rule
def _listed(s: Sentence, before: int) -> Verdict:
    """A mention in a list that a frame's word opens: "risks were explained, such as", "ring us about"."""
    start = phrase_start(s, before)
    if s[before].inverts:
        return HYPOTHETICAL, before
    if s[start].definite:
        return NONE
    if s[start].purpose and s[start - 1].looks_at and s[1].reason and not find(s.encounter, 0, start):
        return UNCERTAIN, start - 1  # "Reason: evaluation for"
    if s[start].purpose and find(s.preventive, start - 4, start):
        return HYPOTHETICAL, find(s.preventive, start - 4, start)
    start -= s[start].article
    head = s[start]
    if not (head.separator or head.opens_list or head.frames or head.filler or head.before or head.edge):
        return NONE
    opened = separated = False
    for unit in range(start, 0, -1):
        it = s[unit]
        if it.differential and opened:
            return UNCERTAIN, unit
        if it.hazard and (opened or unit == start) and _is_warning(s, unit):
            return HYPOTHETICAL, unit
        if it.advice and (opened or unit == start or it.opens_list) and _is_directive(s, unit, before):
            return HYPOTHETICAL, unit
        if it.whichever and (unit == start or not (opened or s[unit - 1].stop or find(s.absent_before, 0, unit))):
            return HYPOTHETICAL, unit
        if it.contrast or it.takes_object or is_stated(s, unit, unit) or opens_jotting(s, unit):
            break
        if not opened and (it.personal_possessive or (it.purpose and not separated and not find(s.advice, 0, unit))):
            break  # "the risks of surgery for [scoliosis]"
        opened, separated = opened or it.opens_list, separated or it.separator
    return NONE


@rule
def _is_warning(s: Sentence, hazard: int) -> bool:
    """Whether side effects and the like are foreseen, and not suffered."""
    start = phrase_start(s, hazard - 1)
    if find(s.counsel, 0, len(s)) or find(s.foreseen, start, hazard + 3):
        return not (s[start].suffered or (s[start].personal_possessive and s[hazard].harm))
    if s[hazard].befell or s[start].personal_possessive or s[start].suffered or s[start].takes_object:
        return False
    if s[hazard + 1].asserted:
        return False
    return not (
        s[hazard].harm and (find(s.colon, hazard, hazard + 4) or find(s.past, hazard, len(s)) or s[start].attaches)
    )


@rule
def _is_directive(s: Sentence, verb: int, before: int) -> bool:
    """Whether the verb tells someone what to do should something happen, and books no visit."""
    interval = find(s.period, verb, before)
    books = find(s.appointment, verb, before + 3) or (interval and s[interval - 1].number)
    if books and not (s[verb].urgent or find(s.whichever, verb, before + 1)):
        return False
    if s[verb + 1].hyphen or s[verb + 1].colon:
        return False
    unit = skip(s.filler, verb - 1, -1)
    if s[unit].infinitive:
        return find(s.counsel, 0, unit) > 0 or (s[unit - 1].copula and not s[unit - 1].past)
    if s[unit].will:
        return s[unit - 1].patient != s[unit - 1].writer or s[unit - 1].someone
    if s[unit].separator and is_stated(s, 0, unit) and not find(s.counsel, 0, unit):
        return False
    return s[unit].edge or s[unit].separator or s[unit].asks or s[unit].urges


@rule
def in_general(s: Sentence, before: int, general: bool) -> int:
    """The word which shows that what follows this unit is said of a disease or of people at large, or 0."""
    verb = past = False
    for unit in range(before, 0, -1):
        it = s[unit]
        if it.textbook:
            return unit
        if it.people and _is_anyone(s, unit):
            if (verb and not past) or unit == before or (s[unit + 1].attaches and not verb):
                return unit
        elif it.personal or it.someone or it.states:
            return 0
        elif it.share and verb and not past and _is_share_of_people(s, unit, general):
            return unit
        if not past and ((it.causes and _is_habit(s, unit, general)) or _opens_aside(s, unit, before)):
            return unit
        verb, past = verb or it.verb or it.causes, past or it.past
    if past or find(s.personal, 0, before + 3) or s[phrase_start(s, before)].definite:
        return 0
    return _describes_disease(s, before, general)


@rule
def _describes_disease(s: Sentence, before: int, general: bool) -> int:
    opener = skip(s.filler, 1, 1)
    if find(s.past, 0, len(s)) or find(s.visit, 0, len(s)):
        return 0
    if general and s[opener].refers_back and not find(s.personal, 0, len(s)):
        return opener
    if s[opener].signs_of and find(s.plural, 0, before + 1) + find(s.comprises, 0, before + 1):
        return opener  # "Signs of a low sugar are"
    kind = find(s.condition, 0, before + 1)
    article = find(s.indefinite, kind - 5, kind)
    if (
        article
        and s[article - 1].copula
        and not (s[opener].complaint or s[opener].there or find(s.stop, kind, before + 1))
    ):
        return kind  # "Gaucher disease is a storage disorder with"
    return find(s.the_condition, 0, len(s)) if find(s.verb, 0, len(s)) else 0


@rule
def _opens_aside(s: Sentence, unit: int, before: int) -> bool:
    """ "Rett syndrome, which causes", "Alport syndrome, in which"."""
    if not (s[unit].where or (s[unit].which and _generalises(s, find(s.causes, unit, min(unit + 4, before + 1))))):
        return False
    disease = find(s.condition, unit - 3, unit)
    return not is_owned(s, disease - 1) if disease else find(s.considers, unit - 8, unit) > 0


@rule
def _generalises(s: Sentence, verb: int) -> bool:
    return verb > 0 and (s[verb - 1].usually or not s[verb].needs_usually)


@rule
def _is_anyone(s: Sentence, people: int) -> bool:
    """Whether "children" are any children, and not "her children" or "both patients"."""
    unit = people - 1
    while people - unit < 4 and s[unit].describes_people:
        unit -= 1
    it = s[unit]
    if s[people + 1].asks or s[people + 1].digit or s[people + 1].owns:
        return False
    if it.of:
        return s[unit - 1].share
    return it.edge or it.share or it.that or it.separator or it.stop or it.preposition or it.open or it.colon


@rule
def _is_share_of_people(s: Sentence, share: int, general: bool) -> bool:
    """ "Some develop", "about half have". "Most are" could as well be said of a patient's moles."""
    verb = s[skip(s.filler, share + 1, 1)]
    return verb.befalls or (general and verb.verb)


@rule
def _is_habit(s: Sentence, verb: int, general: bool) -> bool:
    """Whether "causes" or "usually leads to" is said of a disease or a drug, and not of the patient's complaint."""
    start = max(find(s.that, 0, verb), find(s.contrast, 0, verb))
    if find(s.personal, start, verb) or s[verb + 1].object_pronoun or s[verb + 1].personal:
        return False
    usual = find(s.usually, verb - 2, verb + 1) > 0
    told = general or find(s.counsel, 0, start) + find(s.considers, 0, start) > 0
    if not told and find(s.complaint, start, verb):
        return False
    of_disease = told or find(s.condition, start, verb) > 0
    return (usual and of_disease) if s[verb].needs_usually else (usual or of_disease)


@rule
def _share_after(s: Sentence, after: int) -> int:
    """ "[Ptosis] is seen in 40%", "[fever] occurs in most patients"."""
    for unit in range(after, min(after + 10, end_of(s))):
        it = s[unit]
        if it.personal or it.stop or it.open:
            break
        if it.within:
            word = unit + 1
            while word - unit < 7 and (s[word].digit or s[word].rough):
                word += 1
            people = s[word].share and (s[word + 1].people or s[word + 1].ends_answer) and not s[word + 1].of
            shared = people or (s[word].share and find(s.people, word, word + 4) > 0)
            return word if shared and not is_stated(s, 0, after) else 0
    return 0
