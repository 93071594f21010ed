"""What a model reads, with note text made harmless."""

import re
import unicodedata
from typing import NamedTuple

from ontolink.grammars.choice import letters
from ontolink.llm.base import Claim, Question

PROMPT_VERSION = 1
"""The version of the choice prompt: part of every model's name, and of every adapter that was tuned for choices."""

CHOICE_INSTRUCTION = "Which option does the mention mean in this sentence? Answer with its letter.\n"
NONE_LABEL = "None of these"

YES_OR_NO = ("Yes", "No")
REASONS = ("Absent", "Possible", "Risk", "Family", "Wrong")
"""The answer for each of `READINGS` after the first."""

TEMPLATE_OPTIONS = {"enable_thinking": False}

MAX_SENTENCE_CHARS = 300
MAX_PHRASE_CHARS = 120

# How tokenizers spell their control tokens: <|im_end|>, </s>, <start_of_turn>, [INST]. Not so a [word].
_CONTROL_TOKEN = re.compile(r"<(?=[^\s<>]{1,64}>)|\[(?=[A-Za-z_/|]{1,64}\])(?![A-Z]?[a-z]+\])")
_OPEN_THOUGHT = re.compile(r"(?:<([\w:]*(?:think|thought|reasoning)\w*)>|(<\|start\|>assistant))\s*\Z")


class Wording(NamedTuple):
    """A question about a claim. Its instruction and worked examples come first, so that their cost is paid once."""

    instruction: str
    question: str
    answers: tuple[str, ...]
    examples: tuple[tuple[str, str, str], ...]

    @property
    def opening(self) -> str:
        worked = (f"{self._asked(text, label)}\n{answer}\n\n" for text, label, answer in self.examples)
        return f"{self.instruction}\n\n{''.join(worked)}"

    def prompt(self, claim: Claim) -> str:
        return self.opening + self._asked(quoted(claim), one_line(claim.label, MAX_PHRASE_CHARS))

    def _asked(self, text: str, label: str) -> str:
        return f'Text: "{text}"\n{self.question.format(label)}'


WHETHER = Wording(
    "You check findings taken from a clinical note. Answer Yes if the text says that the patient has or had the "
    "finding, in any words. Answer No if it is denied, only suspected, a risk, a warning or a general statement, if "
    "someone else has it, or if the words in brackets mean something else.",
    "Does this text say that the patient has: {}?",
    YES_OR_NO,
    (
        ("He has been [throwing up] since Monday.", "Vomiting", "Yes"),
        ("Come back if she develops a [rash].", "Skin rash", "No"),
        ("Her aunt is well now. She had [fits] as a child.", "Seizure", "No"),
        ("No cough, wheeze or [fever].", "Fever", "No"),
        ("The ECG shows ST [depression].", "Depression", "No"),
        ("No better on tablets, and the [headaches] go on.", "Headache", "Yes"),
        ("This could be early [asthma].", "Asthma", "No"),
    ),
)
WHY_NOT = Wording(
    "A finding was taken from a clinical note, but the text does not say that the patient has it. Give the reason, in "
    "one word.\nAbsent: the text denies it.\nPossible: it is suspected, or being tested for.\n"
    "Risk: it might happen in future, or the statement is general.\nFamily: a relative or another person has it.\n"
    "Wrong: the words in brackets mean something else.",
    "Finding: {}\nWhich reason, in one word?",
    REASONS,
    (
        ("Come back if she develops a [rash].", "Skin rash", "Risk"),
        ("Her aunt is well now. She had [fits] as a child.", "Seizure", "Family"),
        ("No cough, wheeze or [fever].", "Fever", "Absent"),
        ("The ECG shows ST [depression].", "Depression", "Wrong"),
        ("This could be early [asthma].", "Asthma", "Possible"),
        ("The drug often causes [loose stools].", "Diarrhea", "Risk"),
        ("He has [thin lips].", "Thin skin", "Wrong"),
        ("Mother: [diabetes], gout.", "Diabetes mellitus", "Family"),
        ("Headache +, [nausea] -.", "Nausea", "Absent"),
        ("Scan to rule out a [stroke].", "Stroke", "Possible"),
    ),
)
OPENINGS = (CHOICE_INSTRUCTION, WHETHER.opening, WHY_NOT.opening)
"""What the prompts of each question begin with."""


def choice_prompt(question: Question) -> str:
    """The instruction, which all questions share, then one line for the sentence, the mention and each option."""
    labels = [*(one_line(label, MAX_PHRASE_CHARS) for label in question.options), NONE_LABEL]
    lines = [
        f'Sentence: "{one_line(_around(question.mention, question.sentence), MAX_SENTENCE_CHARS)}"',
        f'Mention: "{one_line(question.mention, MAX_PHRASE_CHARS)}"',
        *(f"{letter}. {label}" for letter, label in zip(letters(len(question.options)), labels, strict=True)),
    ]
    return CHOICE_INSTRUCTION + "\n".join(lines)


def quoted(claim: Claim) -> str:
    """A claim's text on one line, with the mention in brackets."""
    heading = one_line(claim.heading, MAX_PHRASE_CHARS).rstrip(": ")
    before, after = claim.before[-MAX_SENTENCE_CHARS:], claim.after[:MAX_SENTENCE_CHARS]
    text = f"{before}[{one_line(claim.mention, MAX_PHRASE_CHARS)}]{after}"
    # A line end parts the items of a list, and one in the middle of a sentence does no harm as a slash.
    text = " / ".join(filter(str.strip, text.splitlines()))
    return one_line(f"{heading}: {text}" if heading else text, 4 * MAX_SENTENCE_CHARS)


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


def end_of_thought(rendered: str) -> str:
    """What must follow a rendered chat so that the answer comes next. Empty unless the template starts a thought.

    Some templates always end in <think>, and gpt-oss's leaves the model to choose between thinking and answering.
    """
    if not (opened := _OPEN_THOUGHT.search(rendered[-100:])):
        return ""
    return "<|channel|>final<|message|>" if opened[2] else f"\n</{opened[1]}>\n\n"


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
