"""What a model reads, with note text made harmless."""

import re
import unicodedata

from ontolink.grammars.choice import letters
from ontolink.llm.base import Question

PROMPT_VERSION = 1
"""Part of every model's name. Raise it when a prompt changes, so that cached answers and weights are not reused."""

CHOICE_INSTRUCTION = "Which option does the mention mean in this sentence? Answer with its letter.\n"
NONE_LABEL = "None of these"
TEMPLATE_OPTIONS = {"enable_thinking": False}

MAX_SENTENCE_CHARS = 300
MAX_PHRASE_CHARS = 120

# How tokenizers spell their control tokens: <|im_end|>, </s>, <start_of_turn>, [INST].
_CONTROL_TOKEN = re.compile(r"<(?=[^\s<>]{1,64}>)|\[(?=[A-Za-z_/|]{1,64}\])")


def choice_prompt(question: Question) -> str:
    """The instruction, which all questions share, then one line for the sentence, the mention and each option."""
    labels = [*(one_line(label, MAX_PHRASE_CHARS) for label in question.options), NONE_LABEL]
    lines = [
        f'Sentence: "{one_line(_around(question.mention, question.sentence), MAX_SENTENCE_CHARS)}"',
        f'Mention: "{one_line(question.mention, MAX_PHRASE_CHARS)}"',
        *(f"{letter}. {label}" for letter, label in zip(letters(len(question.options)), labels, strict=True)),
    ]
    return CHOICE_INSTRUCTION + "\n".join(lines)


def one_line(text: str, limit: int) -> str:
    """`text` cut to `limit` characters, without line ends, invisible characters or double quotes."""
    words = unicodedata.normalize("NFKC", text[: 4 * limit]).replace('"', "'").split()
    return "".join(filter(str.isprintable, " ".join(words)))[:limit]


def chat(prompt: str) -> list[dict[str, str]]:
    """The messages for a prompt. There is no system message, since some chat templates refuse one.

    Anything spelt like a control token is broken by a space, so that a note cannot end the turn or start another.
    """
    text = prompt.encode(errors="replace").decode()
    return [{"role": "user", "content": _CONTROL_TOKEN.sub(r"\g<0> ", text)}]


def _around(mention: str, sentence: str) -> str:
    """The part of an over-long sentence that holds the mention, or the first word of a discontinuous one."""
    if len(sentence) <= MAX_SENTENCE_CHARS:
        return sentence
    at = sentence.find(mention)
    if at < 0:
        at = sentence.find(mention.partition(" ")[0])
    before = (MAX_SENTENCE_CHARS - min(len(mention), MAX_PHRASE_CHARS)) // 2
    start = max(0, min(at - before, len(sentence) - MAX_SENTENCE_CHARS))
    return sentence[start : start + MAX_SENTENCE_CHARS]
