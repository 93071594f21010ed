"""Sections, headings, onset, severity, side and the past. `{words|value}` marks a mention and what it must get."""

import re

import pytest

from ontolink.linker.context import assess, section_name, section_names

MARK = re.compile(r"\{([^|}]+)\|?([^}]*)\}")


def found_and_wanted(line, field):
    text = MARK.sub(r"\1", line)
    starts = [len(MARK.sub(r"\1", line[: mark.start()])) for mark in MARK.finditer(line)]
    marks = MARK.findall(line)
    contexts = assess(text, [((start, start + len(words)),) for start, (words, _) in zip(starts, marks, strict=True)])
    values = [getattr(context, field) for context in contexts]
    shown = [text[slice(*value)] if isinstance(value, tuple) else field if value is True else value for value in values]
    return [value or "" for value in shown], [wanted for _, wanted in marks]


LINES = {
    "section": [
        "Diagnoses:\n1. {Epilepsy|problem list}\n2. {Ataxia|problem list}\n\nI saw him with {fever}.",
        "PHYSICAL EXAM\n\nNeck\n• {Goitre|examination}\n\nSkin\n{Eczema|examination}\n\nPLAN\n\nTreat {pain|plan}.",
        "MEDICATIONS\n\nTylenol for {pain|medications}.\n\nALLERGIES\n\nPenicillin ({rash|allergies}).",
        "PMH: {asthma|past history} FH: {gout|family history} SH: {stress|social history}",
        "SH: {stress|social history}\nO/E {pale|examination}",
        "## Family history\n{Gout|family history}\n\n**Examination**\n{Ptosis|examination}",
        "Plan\nReturn precautions: {fever|precautions}.\nCream for {eczema|plan}.",
        "Family history of {gout}.",
    ],
    "heading": [
        "Examination\nRight knee: {swelling|Right knee}\n{Ptosis|Examination}\n\nSkin\n{Eczema|Skin}",
        "HEENT: {ptosis|HEENT} Neck: {goitre|Neck}",
        "He has had these lately:\n- {fever|He has had these lately}",
        "{Seizures}: no",
    ],
    "severity": [
        "Mild {ptosis|mild}, severe bilateral {deafness|severe}, {profound weakness|profound}.",
        "Her {scoliosis|severe} is severe. {Myopia|mild} (mild). {Ataxia|moderate}, moderate.",
        "Severe {headache|severe} and {vomiting}. {Tremor}, mild {ataxia|mild}.",
        "Mild to moderate {deafness}. Moderately severe {pain}. Less severe {headache}. The {rash} is not severe.",
    ],
    "side": [
        "Left {ptosis|left} and {ataxia}. {Pain|right} in the right knee. R knee {pain|right}.",
        "{Clonus|bilateral} bilaterally. {Cataracts|bilateral} in both eyes. Left and right {hip dysplasia|bilateral}.",
        "{Hearing loss|unilateral}, unilateral. Right-sided {weakness|right}. {Ptosis|left} on the left.",
        "{Left ventricular hypertrophy}. It left him {deaf}. {Fever} and left ear discharge.",
        "{Weakness}, left greater than right. Her {left leg is longer than the right}.",
    ],
    "onset": [
        "{Seizures|P6M} began at 6 months. {Ataxia|P2Y6M} since the age of 2 years and 6 months.",
        "He developed {tremor|P12Y} at age 12. At the age of three, she began having {seizures|P3Y}.",
        "Onset of {seizures|P2Y6M} at 2.5 years. {Spasms|P4M} (onset 4 months). First {seizure|P3W} at 3 weeks of age.",
        "{Nystagmus|P3M} was first noted at 3 months. {Seizures|P4Y} started when she was 4 years old.",
        "{Hypotonia|congenital} since birth. Born with {cleft palate|congenital} and {clubfoot|congenital}.",
        "Neonatal {jaundice|neonatal}. Adult-onset {diabetes|adult}. {Ventriculomegaly|antenatal} was noted in utero.",
        "{Cough} for 3 weeks. {Cough} started 3 days ago. {Pain} since 3 months. {Deafness} since 2019.",
        "{Headache} began at 3 pm. {Bleeding} began at 20 weeks gestation. {Seizures} began at 2-3 years.",
        "At age 5 examination showed {ataxia}. A 4-year-old with {seizures}. {Seizures} stopped at 4 years.",
        "No {seizures} since age 4. {Juvenile polyps}.",
    ],
    "past": [
        "Past history of {asthma|past} and {gout|past}. Her {reflux|past} has resolved. Previous {stroke|past}.",
        "History of {eczema}.",
        "Repaired {cleft lip|past}. He used to have {migraine|past}. {Eczema|past} as a child.",
        "A 3-day history of {cough}. He has {asthma}. {Seizures} have not resolved. No history of {gout}.",
        "History of {asthma}, still active. A long history of {cough}.",
    ],
}


@pytest.mark.parametrize(("field", "line"), [(field, line) for field, lines in LINES.items() for line in lines])
def test_marked_line(field, line):
    found, wanted = found_and_wanted(line, field)
    assert found == wanted


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("FHx:", "family history"),
        ("## Family History (three generations)", "family history"),
        ("REVIEW OF SYSTEMS", "review of systems"),
        ("Return precautions", "precautions"),
        ("Left knee", None),
        ("", None),
    ],
)
def test_a_heading_as_typed(typed, name):
    assert section_name(typed) == name


def test_every_section_answers_to_its_own_name():
    assert tuple(map(section_name, section_names())) == section_names()
