"""Given spans that name several findings."""

import pytest

from ontolink import Linker, Mention, Note


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("broad thumbs and halluces", ["Broad thumb", "Broad hallux"]),
        ("low-set, posteriorly rotated ears", ["Low-set ears", "Posteriorly rotated ears"]),
        ("ptosis, cataract or tremor", ["Ptosis", "Cataract", "Tremor"]),
        ("short stature", ["Short stature", "Short stature"]),
    ],
)
def test_a_list_marked_once_for_each_item_gives_each_item(toy_index, text, labels):
    marks = (Mention(None, spans=((0, len(text)),)),) * len(labels)
    [found] = Linker(toy_index, model="none").link_batch([Note("n", text, marks)], given_spans=True)
    assert [mention.label for mention in found] == labels
    assert all(mention.text == text for mention in found)
