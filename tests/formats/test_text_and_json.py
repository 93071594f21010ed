import gzip
import io
import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink.decoding import CHUNK, TextFile
from ontolink.errors import InputError
from ontolink.formats import BadNote, note_from_json, note_to_json, read_gold, read_notes, source
from ontolink.records import MAX_NOTE_CHARS, Candidate, Mention, Note

RECORDS = [{"id": "007", "text": "Café\r\nspots"}, {"id": "n2", "text": "Ataxia\u2028"}]
EXPECTED = [(record["id"], record["text"]) for record in RECORDS]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", LINES),
        ("a.JSONL.gz", gzip.compress(LINES.encode())),
        ("a.jsonl", LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig")),
        ("a.jsonl", LINES.encode("utf-16")),
        ("a.jsonl", LINES.replace('"id"', '"Note ID"').replace('"text"', '"TEXT"')),
        ("a.jsonl", json.dumps(RECORDS, indent=1)),
        ("a.jsonl", "\n".join(json.dumps(record, indent=1) for record in RECORDS)),
        ("a.json", LINES),
        ("a.json", json.dumps(RECORDS)),
        ("a.json", json.dumps({"description": "An export", "notes": RECORDS})),
        ("a.json", json.dumps([{"notes": [{"text": "other"}], **record} for record in RECORDS])),
        ("a.txt", LINES),
    ],
)
def test_json_as_saved(read, name, content):
    assert read(name, content) == EXPECTED


def test_a_bad_line_costs_only_itself_and_is_never_quoted(read):
    lines = ['{"id": 1, "text": "a"}', '{"id": 2, "text": "SECRET', "[]", '{"id": 4}', '{"id": null, "text": "b"}']
    lines += ['{"id": 6, "text": "\\ud800"}', '{"id": 7, "text": "c", "mentions": [{"spans": [[0, 2]]}]}']
    found = read("a.jsonl", "\n".join([*lines, '{"id": 900000000000013009, "text": "d"}']), labels=True)
    assert [first for first, _ in found] == ["1", 2, 3, 4, 5, 6, 7, "900000000000013009"]
    assert "SECRET" not in str(found)


def test_a_text_file_is_kept_as_it_is(read):
    assert read("Visit 1.txt", "\ufeffOne\r\nTwo\rThree\n") == [("Visit 1", "One\r\nTwo\rThree\n")]
    assert read("a.txt", "MRN, Summary\nWell.") == [("a", "MRN, Summary\nWell.")]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_an_unmarked_encoding_is_asked_for(read, encoding):
    content = "Café spots".encode(encoding)
    assert "--encoding" in read("a.txt", content)[0][1]
    assert read("a.txt", content, encoding=encoding) == [("a", "Café spots")]


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.jsonl", '{"id": "a", "text": "@"}\n{"id": "b", "text": "Well"}'),
        ("a.csv", 'id,text\na,"@\nmore"\nb,Well'),
        ("a.pubtator", "a|t|@\n\nb|t|Well"),
    ],
)
def test_a_note_past_the_limit_is_refused_alone(read, name, template):
    (_, reason), last = read(name, template.replace("@", "x" * (MAX_NOTE_CHARS + 1)))
    assert "limit" in reason
    assert last == ("b", "Well")


def test_reading_stops_at_the_limit():
    stream = io.BytesIO(b"x" * 3 * MAX_NOTE_CHARS)
    with pytest.raises(InputError, match="limit"):
        source.Source(source.STDIN, "a", stream, source.ReadOptions()).text()
    assert stream.tell() <= MAX_NOTE_CHARS + CHUNK


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("aé👶\r\n\u2028"), st.integers(1, 5))
def test_lines_do_not_depend_on_where_blocks_end(text, size):
    class Trickle(io.BytesIO):
        def read(self, _):
            return super().read(size)

    file = TextFile(Trickle(text.encode()))
    assert list(file.lines()) == list(io.StringIO(text, newline=""))


def test_a_folder_is_read_in_order_and_what_is_not_a_note_is_reported(tmp_path):
    (tmp_path / "ward").mkdir()
    for name in ("b.txt", "a.txt", "ward/a.TXT", ".DS_Store", "ontolink.duckdb", "out.jsonl", "scan.png"):
        (tmp_path / name).write_text("Well")
    (tmp_path / "ward" / "loop").symlink_to(tmp_path)
    a, b, scan, below = read_notes(tmp_path, skip=[tmp_path / "out.jsonl"])
    assert (a.id, b.id, below.id) == ("a", "b", "ward/a")
    assert isinstance(scan, BadNote)
    assert str(scan).startswith(str(tmp_path / "scan.png"))


@pytest.mark.parametrize(("content", "ids"), [("Well", ["stdin"]), (LINES, ["007", "n2"]), ("id,text\n1,a", ["1"])])
def test_standard_input(monkeypatch, content, ids):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    assert [note.id for note in read_notes("-")] == ids


def test_faults_in_the_call_are_raised_before_any_reading(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_notes([tmp_path, tmp_path / "missing.txt"])
    with pytest.raises(InputError, match="not an input format"):
        read_notes(tmp_path, format="word")
    with pytest.raises(InputError, match="not an encoding"):
        read_notes(tmp_path, encoding="klingon")


def test_a_gzip_that_is_cut_short_is_reported(read):
    content = gzip.compress("".join(f'{{"id": {n}, "text": "Well"}}\n' for n in range(20_000)).encode())
    *notes, (_, reason) = read("a.jsonl.gz", content[:-200])
    assert notes[0] == ("0", "Well")
    assert "cut short" in reason


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.xml", "a.json", "a.csv", "a.doc"])
def test_a_file_that_is_not_what_it_claims_is_refused_by_name(read, name):
    with pytest.raises(InputError, match=name) as error:
        read(name, "SECRET words")
    assert "SECRET" not in str(error.value)


def test_every_field_survives_json():
    candidates = (Candidate("HP:1", "Seizure", "Fits", 0.5),)
    note = Note(
        "1",
        "No fits",
        (Mention("HP:1", "Seizure", ((3, 7),), "fits", "absent", "other", 0.5, (0, 2), (0, 1), "model", candidates),),
    )
    assert note_from_json(json.loads(json.dumps(note_to_json(note, True)))) == note
    assert note_from_json(note_to_json(note, False)) == Note("1", "", note.mentions)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ('{"id": "2", "text": "a", "mentions": [{"spans": [[0, 1]], "status": "negated"}]}', "line 2: .*status"),
        ('{"id": "2", "text": "a", "mentions": ["HP:1"]}', "line 2: .*mentions"),
        ('{"id": "1", "text": "b"}', "two different notes"),
    ],
)
def test_gold_is_strict(tmp_path, second, message):
    (tmp_path / "a.jsonl").write_text('{"id": "1", "text": "a"}\n' + second)
    with pytest.raises(InputError, match=message):
        read_gold(tmp_path / "a.jsonl")


def test_a_plain_run_imports_no_format_library(tmp_path):
    (tmp_path / "a.jsonl").write_text(LINES, encoding="utf-8")
    (tmp_path / "a.txt").write_text("Well")
    code = """if True:
        import sys
        from ontolink.formats import read_notes, write_results
        write_results(read_notes(["a.jsonl", "a.txt"]), "out.jsonl")
        print(*{"pyarrow", "openpyxl", "docx", "pypdfium2", "rich", "numpy", "xml"} & set(sys.modules))
    """
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == ""
