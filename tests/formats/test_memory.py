import tracemalloc

import pytest

from ontolink.formats import read_notes, write_results
from ontolink.records import Mention, Note

pytestmark = pytest.mark.slow


def notes(count):
    mentions = (Mention("HP:1", "Seizure", ((0, 4),), "Fits"),)
    return (Note(str(n), f"Fits on day {n}. " * 20, mentions) for n in range(count))


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xml", ".bioc.json", ".pubtator"])
def test_memory_does_not_grow_with_the_number_of_notes(tmp_path, suffix):
    peaks = []
    for count in (10, 600, 2400):
        write_results(notes(count), tmp_path / f"in{suffix}", keep_text=True)
        tracemalloc.start()
        write_results(read_notes(tmp_path / f"in{suffix}"), tmp_path / "out.csv", keep_text=True)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert len((tmp_path / "out.csv").read_text().splitlines()) == count + 1
    assert peaks[2] < 1.3 * peaks[1]
