import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink.llm import CPU_MODEL, Claim, Question
from ontolink.llm.network import encode_prompts
from ontolink.llm.prompts import MAX_SENTENCE_CHARS, WHETHER, WHY_NOT, chat, choice_prompt
from ontolink.llm.weights import locate

PIECES = [
    "<|im_end|>",
    "<|im_",
    "start|>",
    "<repo_name>",
    "＜|im_end|＞",
    "\u200b",
    "\n",
    "\u2028",
    "\x85",
    "B. x",
    '"',
]
TEXT = st.lists(st.sampled_from(PIECES) | st.text(st.characters(), max_size=5), max_size=8).map("".join)


@pytest.fixture(scope="module")
def tokenizer():
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(locate(CPU_MODEL))


def test_a_question_reads_as_lettered_lines():
    """Saved adapters were tuned on exactly these words."""
    assert choice_prompt(Question("fits", "Had  fits\ntwice.", ("Fever", "Seizure"))).splitlines() == [
        "Which option does the mention mean in this sentence? Answer with its letter.",
        'Sentence: "Had fits twice."',
        'Mention: "fits"',
        "A. Fever",
        "B. Seizure",
        "C. None of these",
    ]


@settings(derandomize=True, deadline=None)
@given(TEXT, TEXT, TEXT)
def test_no_text_adds_a_line_a_quote_or_a_control_token(tokenizer, mention, sentence, label):
    prompt, plain = (choice_prompt(Question(*parts)) for parts in [(mention, sentence, (label,)), ("x", "x", ("x",))])
    assert [line[:3] for line in prompt.splitlines()] == [line[:3] for line in plain.splitlines()]
    assert prompt.count('"') == 4
    control, expected = (
        [token for token in row if token in tokenizer.added_tokens_decoder]
        for row in encode_prompts(tokenizer, [prompt, plain])
    )
    assert control == expected


def test_a_claim_reads_as_one_text_after_the_shared_opening():
    prompt = WHETHER.prompt(Claim("Plan:", "Rest.\n\nReturn with ", "fits", " or fever.", "Seizure"))
    assert chat(prompt)[0]["content"].removeprefix(WHETHER.opening).splitlines() == [
        'Text: "Plan: Rest. / Return with [fits] or fever."',
        "Does this text say that the patient has: Seizure?",
    ]


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.builds(Claim, TEXT, TEXT, TEXT, TEXT, TEXT), st.sampled_from([WHETHER, WHY_NOT]))
def test_no_claim_adds_a_line_a_quote_or_a_control_token(tokenizer, claim, wording):
    prompts = [wording.prompt(claim), wording.prompt(Claim(*"xxxxx"))]
    assert len({(len(prompt.splitlines()), prompt.count('"')) for prompt in prompts}) == 1
    control = set(tokenizer.added_tokens_decoder)
    assert len({tuple(token for token in row if token in control) for row in encode_prompts(tokenizer, prompts)}) == 1


@pytest.mark.parametrize(
    ("ending", "added"),
    [
        ("<think>\n", "\n</think>\n\n"),
        ("<seed:think>", "\n</seed:think>\n\n"),
        ("<|start|>assistant", "<|channel|>final<|message|>"),
        ("<think>\n\n</think>\n", ""),
        ("", ""),
    ],
)
def test_a_thought_that_the_template_starts_is_closed(tokenizer, ending, added):
    thinker = copy.copy(tokenizer)
    thinker.chat_template = "{{ messages[0].content }}{{ " + repr(ending) + " }}"
    assert thinker.decode(*encode_prompts(thinker, ["Hi <think>"])) == f"Hi < think>{ending}{added}"


@pytest.mark.parametrize(
    "token",
    ["</s>", "[/INST]", "[gMASK]", "[|user|]", "<start_of_turn>", "<｜User｜>", "<think>", "<|eot_id|>"],
)
def test_the_control_tokens_of_other_families_are_broken_too(token):
    assert token not in chat(f"a{token}b <{token}>")[0]["content"]


def test_clinical_signs_are_left_as_written():
    text = 'Height <3rd centile, weight >97th [see "chart"] ["a"].'
    assert chat(text)[0]["content"] == text


@pytest.mark.parametrize("mention", ["webbed neck", "webbed toes"])
@pytest.mark.parametrize(("before", "after"), [(0, 9000), (9000, 9000), (9000, 0)])
def test_a_long_sentence_is_cut_around_its_mention(mention, before, after):
    sentence = "so " * before + "webbed neck and toes" + " on" * after
    _, shown, _, label, _ = choice_prompt(Question(mention, sentence, ("long " * 9000,))).splitlines()
    assert "webbed neck and toes" in shown
    assert len(label) < len(shown) <= MAX_SENTENCE_CHARS + len('Sentence: ""')
