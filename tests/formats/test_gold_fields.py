"""The fields that only gold labels have."""

import json

import pytest

from ontolink.errors import InputError
from ontolink.formats import note_from_json, note_to_json

LABEL = {"concept_id": "HP:0001250", "spans": [[0, 4]], "also_ok": ["HP_0002069"], "optional": True}


def test_they_are_read_and_never_written():
    note = note_from_json({"id": "a", "text": "fits", "mentions": [LABEL]})
    assert (note.mentions[0].also_ok, note.mentions[0].optional) == (("HP:0002069",), True)
    written = json.dumps(note_to_json(note))
    assert "also_ok" not in written and "optional" not in written


@pytest.mark.parametrize("wrong", [{"also_ok": "HP:0002069"}, {"optional": "no"}])
def test_a_value_of_another_type_is_refused(wrong):
    with pytest.raises(InputError):
        note_from_json({"id": "a", "text": "fits", "mentions": [LABEL | wrong]})
