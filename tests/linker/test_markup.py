import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink.records import Mention, Note, text_at
from ontolink.text.markup import Shown


@pytest.mark.parametrize(
    ("original", "text"),
    [
        ("No&nbsp;seizures", "No seizures"),
        ("doesn&#39;t, doesn&#x2019;t, Sj&ouml;gren", "doesn't, doesn’t, Sjögren"),
        ("&lt;3rd &amp;amp; &amp;lt;2nd", "<3rd & <2nd"),
        ("<B>S</B>eizures <span style='color: red' class=a>twice</span><o:p></o:p>", "Seizures twice"),
        ("\x1b[1;31mNo\x1b[0m fits\x1b[K", "No fits"),
        ("No fever<br/>\r\nFits<br><br>Gout", "No fever\nFits\n\nGout"),
        (
            "<p>Denies:</p>\n<ul>\n <li>fits</li>\n <li><b>gout</b></li>\n</ul><p>Ataxia",
            "\n\nDenies:\n- fits\n- gout\n\nAtaxia",
        ),
        ("Fits</td><td><p>No</p></td></tr><tr><td>Gout", "Fits\tNo\nGout"),
        ("<style>p {a: fits}</style><!-- gout -->Well<script>if (a<b) fits()</script>", "Well"),
        ("10<sup>9</sup>/l, CO<sub>2</sub>", "10^9/l, CO2"),
        ("No<finding id='1'>fits</finding>", "No fits "),
        ("Fits&lt;br&gt;Gout", "Fits\nGout"),
    ],
)
def test_markup_gives_way_to_what_it_shows(original, text):
    assert Shown(Note("", original)).note.text == text


@pytest.mark.parametrize(
    "text",
    [
        "Height <3rd centile, weight >97th",
        "a<b and c>d",
        "OFC <p3, length >p50",
        "c.76A>C, <1% <NAME> on <DATE>",
        "Seen in A&E; D&C; N&V; H&P;",
        "Write to <a.b@example.org> or <https://example.org>",
        "<!-- never closed, <style> nor this",
    ],
)
def test_what_only_looks_like_markup_stays(text):
    note = Note("", text)
    assert Shown(note).note is note


PIECES = ["ab", " ", "\n", "<b>", "</p>", "<br>", "<li>", "<td>", "&amp;", "&", "<", ">", "\x1b[0m", "<!--", "-->"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_words_lead_back_to_themselves_in_order(original):
    shown = Shown(Note("", original))
    text = shown.note.text
    spans = tuple((at, at + 2) for at in range(len(text)) if text.startswith("ab", at))
    (mention,) = shown.restored([Mention(None, spans=spans, text=text_at(text, spans))])
    assert mention.text == " ".join(["ab"] * len(spans))
    assert list(mention.spans) == sorted(set(mention.spans))


def test_a_note_links_as_its_clean_text_with_offsets_into_the_original(toy_linker):
    text = f'<p>She doesn&#39;t <span title="{"x" * 300}">have</span>&nbsp;<b>s</b>eizures.</p><p>\x1b[1mPtosis\x1b[0m'
    found, clean = toy_linker.link(text), toy_linker.link("\n\nShe doesn't have seizures.\n\nPtosis")
    assert [(m.concept_id, m.status, m.score) for m in found] == [(m.concept_id, m.status, m.score) for m in clean]
    assert [(m.text, m.status) for m in found] == [("s</b>eizures", "absent"), ("Ptosis", "present")]
    assert all(m.text == text_at(text, m.spans) for m in found)
    assert "n&#39;t" in text[slice(*found[0].cue)]


def test_given_spans_come_back_as_they_were(toy_linker):
    text = "No&nbsp;<b>ptosis</b>.<br>"
    note = Note("", text, (Mention(None, spans=((8, 21),)), Mention(None, spans=((22, 26),))))
    ptosis, nothing = toy_linker.link_batch([note], given_spans=True)[0]
    assert (ptosis.label, ptosis.status, ptosis.text) == ("Ptosis", "absent", "<b>ptosis</b>")
    assert (nothing.concept_id, nothing.spans) == (None, ((22, 26),))
