"""The DuckDB file that keeps runs.

    store = Store("ontolink.duckdb")            # create=False refuses a file that does not exist
    run_id = store.save_run(                    # a whole run in one call
        "experiment", linker.describe(), notes, # notes: Note records whose mentions are the results
        experiment="exams", setting="retrieval-only", keep_text=False, seconds=1.5, metrics={"note": {"f1": 0.8}},
        free_answers=[FreeAnswer(note_index=0, note_id="n1", answer="HP:0001250")],
    )
    store.runs(experiment="exams")              # list[Run], oldest first; store.run(run_id) gives one
    store.notes(run_id)                         # Iterator[Note]; texts are "" unless the run kept them
    store.stored_notes(run_id)                  # Iterator[StoredNote]: the same, with each note's hash
    store.hierarchy(run_id)                     # Ontology: the run's concepts, and those above them
    store.free_answers(run_id)                  # list[FreeAnswer]
    CachedModel(model, store.answers)           # the cache of model answers

A long run is written in steps: `start_run`, `add_batches`, then `finish_run` or `stop_run`. A Store holds no connection
between calls, so there is nothing to close and other processes can use the file meanwhile.
"""

from typing import TYPE_CHECKING

from ontolink.store.rows import FreeAnswer, PackedBatch, Run, StoredNote, pack, text_hash

if TYPE_CHECKING:
    from ontolink.store.store import Store

__all__ = ["FreeAnswer", "PackedBatch", "Run", "Store", "StoredNote", "pack", "text_hash"]


def __getattr__(name: str) -> object:
    """Import DuckDB only for a run that keeps a store."""
    if name == "Store":
        from ontolink.store.store import Store

        return Store
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
