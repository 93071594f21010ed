"""Running each cell of a grid."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

from ontolink import __version__
from ontolink.eval.experiments.bench import Bench
from ontolink.eval.experiments.catalogue import Task
from ontolink.eval.experiments.grid import CONSTRAINTS, Cell
from ontolink.eval.experiments.methods import Methods
from ontolink.eval.experiments.models import model_under_test
from ontolink.eval.experiments.noise import with_typos
from ontolink.files import cache_dir
from ontolink.indexer.build import build_index
from ontolink.indexer.index import Index
from ontolink.linker.settings import Settings
from ontolink.llm.backend import digest
from ontolink.store import Run


def run_grid(bench: Bench, settings: Settings, cells: Sequence[Cell], task: Task) -> Iterator[Run]:
    """Each cell's run as soon as it is stored. One model is in memory at a time."""
    for spec, with_model in groupby(cells, key=lambda cell: cell.model):
        chosen = replace(settings, model=spec or settings.model)
        with model_under_test(chosen, bench.index, bench.store, bench.say) as model:
            for cell_settings, alike in groupby(with_model, key=partial(_settings, chosen, bench.index)):
                methods = Methods(cell_settings, model, bench.rules.count)
                for cell in alike:
                    yield _run_cell(bench, methods, cell, task)


def _run_cell(bench: Bench, methods: Methods, cell: Cell, task: Task) -> Run:
    setting = CONSTRAINTS[cell.constraint or "weighed"] if methods.model else "retrieval"

    def describe() -> dict[str, Any]:
        return methods.describe(setting) | {"factors": cell.factors()}

    name = " ".join(f"{factor}={value}" for factor, value in cell.factors().items())
    bench.say(f"running {name}")
    noisy = [with_typos(note, cell.typos) for note in bench.gold] if cell.typos else None
    return bench.run(name, task, partial(methods.run, setting), describe, kind="ablation", gold=noisy)


def _settings(base: Settings, index: Index, cell: Cell) -> Settings:
    folder = base.index if cell.encoder in (None, "index") else _index_with(index, str(cell.encoder))
    return replace(base, index=folder, k=cell.k or base.k, spelling=cell.spelling or base.spelling)


def _index_with(index: Index, encoder: str) -> str:
    """An index of the same ontology and roots with only this encoder, built once and kept in the cache."""
    roots = index.manifest["roots"]
    folder = cache_dir() / f"ablation-{digest(__version__, index.manifest['sha256'], *roots, encoder)[:16]}"
    if not folder.exists():
        build_index(index.ontology, folder, roots, (encoder,))
    return str(folder)
