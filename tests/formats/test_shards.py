"""However a file is cut, its shards give the notes, the bad notes and the warnings of the whole."""

import gzip
import json
import random
import warnings

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ontolink.formats import BadNote, read_notes, shards

ID_COLUMNS = ["id", "patient_id", "nothing"]


def whole(path):
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        read = list(read_notes(path, labels=False))
    good = [note for note in read if not isinstance(note, BadNote)]
    return good, [note for note in read if isinstance(note, BadNote)], {str(each.message) for each in warned}


def in_shards(path, size):
    reading = read_notes(path, labels=False)
    cut = [shard for file in shards.shardable_files(reading) for shard in shards.cut(*file, reading.options, size)]
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        placed = list(shards.placed((shard, shards.survey(shard)) for shard in cut))
        notes = [note for shard, _ in placed for note in shards.read(shard)]
    assert len(notes) == sum(found.notes for _, found in placed)
    bad = [note for shard, _ in placed for note in shards.survey(shard).bad]
    return len(cut), (notes, bad, {str(each.message) for each in warned})


def records(draw, id_column):
    return [
        {id_column: f"p{draw.randrange(6)}", "text": draw.choice(["fits", "Zoë", "", f"day {n}"]), "date": date}
        for n, date in enumerate(draw.choices(["2024-01-02", "soon"], k=60))
    ]


@pytest.mark.parametrize("id_column", ID_COLUMNS)
@pytest.mark.parametrize("seed", range(4))
def test_json_lines(tmp_path, id_column, seed):
    draw = random.Random(seed)
    lines = [json.dumps(record, ensure_ascii=False) for record in records(draw, id_column)]
    for odd in ("", "  ", "[1]", '{"text": ', "{", '{"notes": [{"text": "a"}, {"text": "b"}]}'):
        lines.insert(draw.randrange(1, len(lines)), odd)
    path = tmp_path / "notes.jsonl"
    path.write_bytes(("\ufeff" * (seed % 2) + "".join(line + draw.choice(["\n", "\r\n"]) for line in lines)).encode())
    count, found = in_shards([path, path], draw.choice([1, 200]))
    assert count > 10
    assert found == whole([path, path])


@pytest.mark.parametrize("id_column", ID_COLUMNS)
@pytest.mark.parametrize("group_rows", [7, 1000])
def test_parquet(tmp_path, id_column, group_rows):
    rows = records(random.Random(0), id_column)
    rows[20] = dict.fromkeys(rows[20])
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "notes.parquet", row_group_size=group_rows)
    count, found = in_shards(tmp_path, 300)
    assert count > 3
    assert found == whole(tmp_path)


def test_files_that_cannot_be_cut_are_read_whole(tmp_path):
    rows = records(random.Random(0), "id")
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    (tmp_path / "b.jsonl").write_bytes(lines.encode("utf-16"))
    (tmp_path / "c.jsonl").write_text("[\n" + ",\n".join(map(json.dumps, rows)) + "]")
    (tmp_path / "d.jsonl").touch()
    (tmp_path / "e.parquet").write_text("damaged")
    pq.write_table(pa.Table.from_pylist([row | {"concept_id": "X:1"} for row in rows]), tmp_path / "f.parquet")
    assert in_shards(tmp_path, 100) == (6, whole(tmp_path))


def test_other_kinds_and_streams_that_have_begun_have_no_shards(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "fits"}\n' * 2)
    begun = read_notes(tmp_path)
    next(begun)
    assert shards.shardable_files(begun) is None
    (tmp_path / "b.txt").write_text("fits")
    assert shards.shardable_files(read_notes(tmp_path)) is None
