import re

import pytest

from ontolink.eval.baselines.prompts import Prompts
from ontolink.records import Mention


def test_no_prompt_shows_an_id_that_could_be_copied(tree):
    prompts, mention = Prompts(tree, list(tree.concepts)), Mention(None, spans=((0, 4),), text="Fits")
    asked = [prompts.whole_note("Fits.", form) for form in ("offsets", "occurrence")]
    for prompt in [*asked, prompts.recall("Fits.", mention), prompts.term("Fits")]:
        assert '"X:"' in prompt and "3-digit ID" in prompt
        assert not re.search(r"X:\w", prompt)


@pytest.mark.parametrize(
    ("ids", "name", "ending"),
    [
        (["91175000", "386661006"], "the numeric ID", "the ID alone."),
        (["MESH:D000001", "MESH:C000000002", "OMIM:100100"], "the ID", 'starting with "MESH:" or "OMIM:".'),
        (["fits", "fever"], "the ID", "the ID alone."),
    ],
)
def test_the_form_of_an_id_is_described_for_any_ontology(tree, ids, name, ending):
    prompt = Prompts(tree, ids).term("Fits")
    assert prompt.startswith(f"Give {name} that") and prompt.endswith(ending)
