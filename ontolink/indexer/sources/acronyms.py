"""Names of the form "ABC - expansion", which is how SNOMED CT writes acronyms."""

import re

from ontolink.indexer.ontology import Synonym

_SPELT_OUT = re.compile(r"((?=\S*[A-Z]\S*[A-Z0-9])[\w/&+.-]{2,12}) - (.+)")


def with_acronyms(label: str, synonyms: tuple[Synonym, ...]) -> tuple[Synonym, ...]:
    """The synonyms, and both parts of each such name, where the concept does not have them already."""
    names = [label, *(synonym.text for synonym in synonyms)]
    added: dict[str, Synonym] = {}
    for name in names:
        if " - " in name and (match := _SPELT_OUT.fullmatch(name)) and _stands_for(match[1], match[2]):
            added.setdefault(match[1], Synonym(match[1], type="abbreviation", case_sensitive=True))
            added.setdefault(match[2], Synonym(match[2]))
    return (*synonyms, *(synonym for text, synonym in added.items() if text not in names))


def _stands_for(acronym: str, words: str) -> bool:
    """Whether its letters are the words' initials in any order, or come in order from the first.

    In "O/E - rash" and "ECG - ST elevation" the first part is only a setting, and neither part names the concept.
    """
    letters, words = re.findall(r"[^\W\d_]", acronym.lower()), words.lower()
    initials, rest = re.findall(r"\b\w", words), iter(words)
    in_order = words[0] == letters[0] and all(letter in rest for letter in letters)
    return in_order or all(letters.count(letter) <= initials.count(letter) for letter in letters)
