from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink.language.words import TOKEN
from ontolink.text.split import cut

NOTES = st.lists(
    st.lists(st.sampled_from("asS'’_1 .é\u0301\u00ad\u200b\ud800𝒜\n")).map("".join) | st.text(), max_size=5
)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(NOTES)
def test_notes_are_cut_where_names_are(texts):
    parts = cut(texts)
    assert len(set(parts.distinct)) == len(parts.distinct)
    for text, (first, last) in zip(texts, pairwise(parts.bounds), strict=True):
        expected = [*TOKEN.split(text), ""]
        assert [parts.distinct[which] for which in parts.which[first:last]] == expected
        assert [text[parts.starts[at] : parts.ends[at]] for at in range(first, last)] == expected
