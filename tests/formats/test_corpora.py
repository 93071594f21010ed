import json

import pytest

from ontolink.errors import InputError
from ontolink.formats import read_gold


def gold(folder, files, name=""):
    for file, content in files.items():
        (folder / file).parent.mkdir(exist_ok=True)
        (folder / file).write_bytes(content.encode())
    return [(n.id, n.text, [(m.concept_id, m.text, m.status) for m in n.mentions]) for n in read_gold(folder / name)]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_pubtator(tmp_path, end):
    lines = ["1|t|A|B fits.", "1|a|Ear and eye pain", "1\t4\t8\tfits\tDisease\t D000001"]
    lines += ["1\t10\t26\tEar and eye pain\tComposite\tD000002|OMIM:100100", "1\tCID\tD1\tD2", "2|t|Well", "2|a|"]
    both = [(id, "Ear and eye pain", "present") for id in ("MESH:D000002", "OMIM:100100")]
    assert gold(tmp_path, {"a.txt": end.join(lines)}) == [
        ("1", "A|B fits. Ear and eye pain", [("MESH:D000001", "fits", "present"), *both]),
        ("2", "Well", []),
    ]


@pytest.mark.parametrize("name", ["", "a.txt", "a.ann"])
def test_brat(tmp_path, name):
    ann = "A1\tNegated T1\nT1\tSign 4 8;13 16\twide gap\nN1\tReference T1 MeSH:D000001\n#1\tAnnotatorNotes T1\tsure\n"
    found = gold(tmp_path, {"a.txt": "No\r\nwide toe gap", "a.ann": ann}, name)
    assert found == [("a", "No\r\nwide toe gap", [("MESH:D000001", "wide gap", "absent")])]


def test_offsets_that_line_ends_have_shifted_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"a\.ann, line 1: .*Windows line end") as error:
        gold(tmp_path, {"a.txt": "No\r\nwide gap", "a.ann": "T1\tSign 3 11\twide gap\n"})
    assert "wide" not in str(error.value)


@pytest.mark.parametrize("line", ["[4::12]\tHP_0010609 | skin tags\r\n", "4:12\tHP:0010609\tskin tag\n"])
def test_gsc(tmp_path, line):
    found = gold(tmp_path, {"Text/12": "One skin tag.", "Annotations/12": line})
    assert found == [("12", "One skin tag.", [("HP:0010609", "skin tag", "present")])]


@pytest.mark.parametrize("offset", [14, 8, 15], ids=["from the document", "from the passage", "in bytes"])
def test_bioc_offsets(tmp_path, offset):
    xml = f"""<?xml version="1.0"?><!DOCTYPE collection SYSTEM "BioC.dtd"><collection><document><id>01</id>
        <passage><offset>0</offset><text>Title</text></passage>
        <passage><offset>6</offset><text>Zoë has fits</text><annotation id="1"><infon key="MESH">D000001</infon>
        <location offset="{offset}" length="4"/><text>fits</text></annotation></passage></document></collection>"""
    expected = [("01", "Title\nZoë has fits", [("MESH:D000001", "fits", "present")])]
    assert gold(tmp_path, {"a.xml": xml}) == gold(tmp_path, {"a.txt": xml}, "a.txt") == expected


def test_a_bioc_relation_with_a_concept_is_a_discontinuous_mention(tmp_path):
    words = [("1", 2, "Nose"), ("2", 10, "short")]
    sentence = {
        "offset": 2,
        "text": "Nose is short",
        "annotations": [{"id": id, "text": w, "locations": [{"offset": at, "length": len(w)}]} for id, at, w in words],
        "relations": [
            {
                "infons": {"HPOterm": "http://purl.obolibrary.org/obo/HP_0003196"},
                "nodes": [{"refid": "1"}, {"refid": "2"}],
            }
        ],
    }
    document = {"id": "a", "passages": [{"offset": 0, "sentences": [sentence]}]}
    for content in ({"documents": [document]}, [{"documents": [document]}], [document], document):
        found = gold(tmp_path, {"a.json": json.dumps(content)})
        assert found == [("a", "\n Nose is short", [("HP:0003196", "Nose short", "present")])]


def test_xml_entities_bring_in_no_file(tmp_path):
    (tmp_path / "other").write_text("SECRET")
    xml = f"""<!DOCTYPE collection [<!ENTITY x SYSTEM "{(tmp_path / "other").as_uri()}">]><collection><document>
        <id>1</id><passage><offset>0</offset><text>a&x;</text></passage></document></collection>"""
    with pytest.raises(InputError, match="not valid XML on line 2"):
        gold(tmp_path, {"a.xml": xml}, "a.xml")
