from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink.eval.phenoid.schemas import SCHEMAS
from tests.eval.marks import at

SHARED = "Long, narrow left foot", [at(4, 0, 4, 13, 22), at(5, 6, 22)]
SPLIT = "Nails are very brittle", [at(4, 0, 5, 15, 22)]
NESTED = "Severe back pain", [at(4, 0, 16), at(5, 7, 16)]


@pytest.mark.parametrize(
    ("schema", "case", "pieces"),
    [
        ("noisy", SHARED, [("Long", "X:004"), ("narrow", "X:005"), ("left foot", None)]),
        ("recast", SHARED, [("Long", "X:004"), ("narrow left foot", "X:005")]),
        ("noisy", SPLIT, [("Nails", None), ("brittle", "X:004")]),
        ("recast", SPLIT, [("brittle", "X:004")]),
        ("noisy", NESTED, [("Severe", "X:004"), ("back pain", "X:005")]),
        ("recast", NESTED, [("Severe", "X:004"), ("back pain", "X:005")]),
    ],
)
def test_pieces(schema, case, pieces):
    assert [(case[0][slice(*span)], concept_id) for span, concept_id in SCHEMAS[schema](*case)] == pieces


edges = st.sampled_from([2, 4]).flatmap(lambda size: st.sets(st.integers(0, 22), min_size=size, max_size=size))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(edges, max_size=4), st.sampled_from(list(SCHEMAS)))
def test_pieces_are_in_order_and_never_overlap(mentions, schema):
    pieces = SCHEMAS[schema](SPLIT[0], [at(4, *sorted(own)) for own in mentions])
    assert all(first.span[0] < first.span[1] <= second.span[0] for first, second in pairwise(pieces))
