import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink.text.abbreviations import defined_in, load_table


@pytest.mark.parametrize(
    ("text", "short", "long"),
    [
        ("She has mild hearing loss (HL).", "HL", "hearing loss"),
        ("He has a small stiff spine (SS).", "SS", "stiff spine"),
        ("We saw agenesis of the corpus callosum (ACC; Figure 2).", "ACC", "agenesis of the corpus callosum"),
        ("Marked polymicrogyria [PMG] was seen.", "PMG", "polymicrogyria"),
        ("He has NB (night blindness).", "NB", "night blindness"),
        ("Two febrile seizures (FSs) occurred.", "FS", "febrile seizures"),
        ("A febrile seizure (FS) occurred.", "FSs", "febrile seizure"),
        ("İlkay has joint\r\nlaxity (JL).", "JL", "joint laxity"),
        ("Joint laxity (JL). Jaw locking (JL).", "JL", "Joint laxity"),
    ],
)
def test_definitions(text, short, long):
    found, (start, end) = defined_in(text)[short]
    assert found == long == " ".join(text[start:end].split())


@pytest.mark.parametrize(
    "text",
    [
        "Ataxia was seen (Figure 2).",
        "He has ataxia (mild).",
        "The index individual (II-1) is deaf.",
        "He is deaf. Later (DL) he fell.",
        "Her MRI (done in May) was clear.",
        "A kit from Germany (Qiagen).",
        "(AB)",
    ],
)
def test_brackets_that_define_nothing(text):
    assert defined_in(text) == {}


def expansions(text):
    return [(text[start:end], long) for (start, end), long in load_table("hp").find(text)]


@pytest.mark.parametrize(
    ("text", "short", "long"),
    [
        ("Known HTN.", "HTN", "hypertension"),
        ("Two days of n/v.", "n/v", "nausea and vomiting"),
        ("Two days of n/v/d.", "n/v/d", "nausea, vomiting and diarrhea"),
        ("😀 Ptosis b/l", "b/l", "bilateral"),
        ("The murmur is from a small ASD.", "ASD", "atrial septal defect"),
        ("ASD with speech delay.", "ASD", "autism spectrum disorder"),
        ("Relapsing MS.", "MS", "multiple sclerosis"),
        ("Echo: mild MR.", "MR", "mitral regurgitation"),
        ("Spastic CP.", "CP", "cerebral palsy"),
        ("Denies CP on exertion.", "CP", "chest pain"),
        ("She has moderate ID.", "ID", "intellectual disability"),
        ("On warfarin after a PE.", "PE", "pulmonary embolism"),
        ("Severe AS on echo.", "AS", "aortic stenosis"),
        ("D+V since Monday.", "D+V", "diarrhea and vomiting"),
        ("SOBOE for a month.", "SOBOE", "exertional dyspnea"),
        ("He has ODD.", "ODD", "oppositional defiant disorder"),
        ("Raised PSA.", "PSA", "prostate-specific antigen"),
        ("OCD of the femoral condyle.", "OCD", "osteochondritis dissecans"),
        ("Mother had breast ca.", "ca", "cancer"),
        ("Upslanting PFs", "PFs", "palpebral fissures"),
    ],
)
def test_senses(text, short, long):
    assert expansions(text) == [(short, long)]


@pytest.mark.parametrize(
    "text",
    [
        "Signed by Jo Park, MS, CGC.",
        "Speech clinic, patient ID 20931.",
        "PE: alert, heart regular.",
        "MR imaging of the heart.",
        "ASD",
        "A murmur.\n\nASD",
        "PSA is due. Ca 2.3. CMA showed a CNV, a deletion.",
        "An odd day, as all can add.",
        "THE HEART IS AS BEFORE.",
        "The CHD7 and CHD-7 tests.",
        "éHTN HTNé",
    ],
)
def test_forms_that_are_no_finding(text):
    assert expansions(text) == []


def test_unknown_forms_have_no_expansion():
    assert "QQQ" not in load_table("hp").forms
    assert expansions("QQQ") == []


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*sorted(load_table("hp").forms)[::9], *" /()[],.\né" * 9, "heart", "mild"])))
def test_spans_fit_any_text(pieces):
    text = "".join(pieces)
    end = 0
    for span, _ in load_table("hp").find(text):
        assert span[0] >= end
        assert text[slice(*span)] in load_table("hp").forms
        end = span[1]
    for long, span in defined_in(text).values():
        assert " ".join(text[slice(*span)].split()) == long
