"""Finds words that are no finding but part of a name: "Ataxia Clinic", "epilepsy gene panel", "stroke volume"."""

from ontolink.linker.context.units import Sentence, end_of, find, is_word, phrase_start, rule, skip


@rule
def is_named(s: Sentence, before: int, after: int) -> bool:
    """Whether the mention between two units is part of a name."""
    own = s[before + 1]
    if after == before + 2 and (own.other_sense or (own.test_name and not _has_result(s, before, after))):
        return True
    if find(s.removed, before, after + 3) and not find(s.preposition, before, after + 3):
        return True
    if (
        find(s.organ, before + 1, after)
        and find(s.missing, before + 1, after)
        and find(s.excision, before - 4, after + 6)
    ):
        return True
    return _before_head(s, before, after) or _after_head(s, before)


@rule
def _has_result(s: Sentence, before: int, after: int) -> bool:
    following = after
    while s[following].link or s[following].asks or s[following].filler or s[following].of:
        following += 1
    result = s[following]
    return result.result or result.digit or result.after > 0 or s[before].result or s[before].before > 0


@rule
def _before_head(s: Sentence, before: int, after: int) -> bool:
    """Capitals hold a longer name together: "Cleft Lip and Palate Service"."""
    if find(s.attaches, before + 1, after):
        return False
    titled = s[before + 1].capital and not s[before + 1].shouted
    listed = s[phrase_start(s, before)].article
    unit = after
    while unit - after < 8:
        it = s[unit]
        if it.name_head and not (it.neutral and s[unit + 1].neutral):  # not "index finger"
            if not it.institution and find(s.result, phrase_start(s, before), after):
                return False  # "abnormal [lipid] profile"
            if it.screen or it.scale:  # with a result, it tells of the finding
                return not _has_result(s, 0, unit + 1) or (it.screen and s[unit + 1].digit)
            return unit == after or s[unit - 1].name_part or it.capital or not titled or listed
        if it.conjunction or it.slash or (it.comma and titled and find(s.conjunction, unit, unit + 5) > 0):
            following = s[unit + 1]
            if not (is_word(following) and not following.determiner and not following.name_head):
                return False
            if not (following.capital if titled else listed or it.slash) or following.shouted:
                return False
            unit += 1
        elif not (it.name_part or it.hyphen or (titled and it.capital and not it.shouted and is_word(it))):
            return False
        unit += 1
    return False


@rule
def _after_head(s: Sentence, before: int) -> bool:
    """ "Department of Epilepsy and Sleep Medicine"."""
    unit = before
    while before - unit < 6 and not s[unit].names_after and (s[unit].capital or s[unit].separator):
        unit -= 1
    return s[unit].names_after and s[before + 1].capital and (unit == before or not s[before].shouted)


@rule
def is_name_line(s: Sentence, start: int) -> bool:
    """Whether the sentence from a unit on could be a line of a letterhead or a signature."""
    end = end_of(s)
    small = 0
    for unit in range(start, end):
        it = s[unit]
        if (it.verb and not it.noun_too) or it.pronoun or it.attaches or it.before or it.telling:
            return False
        small += it.word and not (it.capital or it.grammar or it.article or it.owns or it.institution or it.name_head)
    return small <= (2 if find(s.bar, start, end) else 1 if find(s.institution, start, end) else 0)


@rule
def lists_names(s: Sentence, start: int) -> bool:
    """Whether a line names an institution or a post, or is a row of departments."""
    slash = find(s.slash, start, len(s))
    bar = find(s.bar, start, len(s)) or (0 if s[slash].glued else slash)
    bar = bar or find(s.dash, start, find(s.dash, start, len(s)))
    return find(s.institution, start, len(s)) > 0 or (bar > 0 and s[skip(s.article, bar + 1, 1)].capital)
