import json

import polars as pl
import pytest

from ontolink import Linker
from ontolink.errors import InputError, InputWarning
from ontolink.language import ENGLISH

FOREIGN = """
Kein Fieber, keine Ataxie.
Keine Ataxie oder Ptosis.
Der Patient hat keine Ptosis.
Bei der Untersuchung fand sich eine Skoliose, jedoch kein Nystagmus.
KEIN HINWEIS AUF ATAXIE ODER PTOSIS
Pas de convulsions ni d’ataxie.
L'examen ne retrouve pas de nystagmus.
Absence de ptosis. Le patient n'a pas de scoliose.
El paciente no tiene ataxia.
No presenta convulsiones ni ataxia.
Niña de 4 años con hipotonía, sin ataxia.
A criança não apresenta ataxia.
Il bambino non presenta atassia.
Geen koorts, geen ataxie.
Patienten har ingen ataxi.
Pacjent bez drgawek, nie stwierdzono ataksji.
Судорог и атаксии нет.
患者没有癫痫发作，也没有共济失调。
"""
OWN = """
Ataxia.
Pt c/o SOB, CP. Hx MI, DM2. NKDA. No N/V/D. f/u 2/52
de novo variant; café au lait macules; cri du chat; Gilles de la Tourette; van der Woude; von Willebrand
pes cavus, genu valgum, situs inversus, spina bifida occulta, dolor, rubor, calor, systemic sclerosis sine scleroderma
la belle indifférence, en coup de sabre, déjà vu, grand mal, peau d'orange, mal de débarquement
PAS positive, DES exposure, ANS dysfunction, EST, MIT, NI, AUS, UNA, SEM
ANS: NI. PAS: NEG
Cough sans fever
Una: het de novo variant, 2/6 sem, av block, med review til Monday
Hay fever, pes planus, de novo variant, en bloc resection
Dr. Ni, Dr. Sem, Dr. van der Berg: ataxia, ptosis
Mother says "no tiene fiebre" through the interpreter, and he has been well since the last visit.
β-thalassaemia, α1-antitrypsin, 5 μg, TNF-α, ΔF508
"""


@pytest.mark.parametrize("text", FOREIGN.strip().splitlines())
def test_other_languages_are_told(text):
    assert text in ENGLISH.others


def test_a_long_note_is_told_by_more_than_its_start():
    assert "Dear colleague, this is the letter. " * 5 + FOREIGN[:180] * 100 in ENGLISH.others


@pytest.mark.parametrize("text", OWN.strip().splitlines())
def test_shorthand_names_and_latin_are_not(text):
    assert text not in ENGLISH.others
    assert f"{text}\n" * 200 not in ENGLISH.others


def test_the_linker_refuses_them_unless_told(toy_linker, toy_index):
    text = "<p>Der&nbsp;Patient hat&nbsp;keine Ptosis.</p>"
    with pytest.raises(InputError, match="not English") as error:
        toy_linker.link(text)
    assert "Ptosis" not in str(error.value)
    assert [mention.label for mention in Linker(toy_index, model="none", any_language=True).link(text)] == ["Ptosis"]


def test_in_a_run_one_is_a_bad_note(run, toy_index, tmp_path):
    (tmp_path / "a.csv").write_text("id,text\nde,Der Patient hat keine Ptosis.\nen,Has ptosis.\n")
    status, out, err = run("link", tmp_path / "a.csv", "--index", toy_index, "--fast", "--no-db")
    assert (status, json.loads(out)["id"]) == (3, "en")
    assert "note 'de': the text is not English" in err


def test_in_a_frame_one_is_passed_over_with_a_warning(toy_linker):
    frame = pl.DataFrame({"id": [7, 8], "text": ["Der Patient hat keine Ptosis.", "Has ptosis."]})
    with pytest.warns(InputWarning, match="row 0: the text is not English"):
        assert toy_linker.link_frame(frame)["id"].to_list() == [8]
