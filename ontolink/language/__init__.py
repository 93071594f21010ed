"""What ontolink knows of a language: its words, sentences and word lists."""

from ontolink.language.base import Language
from ontolink.language.english import English

__all__ = ["ENGLISH", "LANGUAGES", "Language"]

ENGLISH = English()
LANGUAGES: dict[str, Language] = {language.name: language for language in (ENGLISH,)}
