"""Running the study: measure a model, tune it on term and ID pairs, and measure it again."""

import random
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ontolink.eval.experiments.methods import link_all
from ontolink.eval.experiments.models import cached
from ontolink.eval.knowledge import measures
from ontolink.eval.knowledge.analysis import analyse
from ontolink.eval.knowledge.probing import Prober
from ontolink.files import cache_dir
from ontolink.indexer.index import Index
from ontolink.indexer.ontology import Concept
from ontolink.linker.linker import Linker
from ontolink.llm import open_model
from ontolink.llm.backend import digest
from ontolink.llm.weights import ADAPTER_WEIGHTS, local_name, locate, read_adapter
from ontolink.records import Mention, Note
from ontolink.store import Store

STUDY_VERSION = 1
BATCH_SIZE = 8


@dataclass(frozen=True)
class Plan:
    """What the study does.

    Attributes:
        model: The model that is asked: a name, a folder or a server's URL.
        weights: The same model as a name or folder, for its tokenizer and for tuning. None leaves both out.
        extra_terms: How many other concepts are taught beside the tested ones.
        epochs: Passes of tuning. 0 leaves it out.
        adapter: An earlier study's adapter. The model is measured with it, and tuning goes on from it.
    """

    model: str
    weights: str | None
    samples: int = 50
    extra_terms: int = 0
    epochs: int = 3
    rank: int = 16
    seed: int = 0
    learning_rate: float = 1e-3
    adapter: str | None = None


def run_study(
    plan: Plan,
    index: Index,
    ids: Sequence[str],
    counts: Sequence[Mapping[str, int]],
    store: Store,
    say: Callable[[str], None],
) -> dict[str, Any]:
    """The results for these concepts. `counts` are the sources of familiarity. Answers and the adapter are cached."""
    terms = [index.ontology.concepts[concept_id] for concept_id in ids]
    prober, tokenize = Prober(index), _tokenizer(plan.weights)
    ours = _link_labels(index, terms)
    say(f"asking about {len(terms):,} terms, once greedily and {plan.samples} times by sampling")
    with closing(open_model(plan.model, adapter=plan.adapter)) as model:
        before = prober.greedy(cached(model, store, say), terms)
        latent = prober.sampled(cached(model, store, say), terms, plan.samples, plan.seed)
    after, adapter = None, None
    if plan.weights and plan.epochs:
        adapter = _tune(plan, plan.weights, prober.lessons(terms + _extra_terms(plan, index, ids)), say)
        with closing(open_model(plan.weights, adapter=adapter)) as tuned:
            after = prober.greedy(cached(tuned, store, say), terms)
    rows = []
    for at, term in enumerate(terms):
        subtokens = measures.subtoken_share(before[at], term.id, tokenize) if tokenize else None
        familiarity = measures.familiarity([source.get(term.id, 0) for source in counts]) if counts else None
        rows.append(
            {
                "id": term.id,
                "label": term.label,
                "written_before": before[at],
                "written_after": after[at] if after else None,
                "before": before[at] == term.id,
                "after": after[at] == term.id if after else None,
                "ours": ours[at] == term.id,
                "sampled_accuracy": latent[at],
                "subtoken_share": subtokens,
                "familiarity_index": familiarity,
                "latent": measures.latent_bin(latent[at]),
                "subtoken": None if subtokens is None else measures.subtoken_bin(subtokens),
                "familiarity": None if familiarity is None else measures.familiarity_bin(familiarity),
            }
        )
    return {
        "version": STUDY_VERSION,
        "model": model.name,
        "adapter": adapter and str(adapter),
        "unparsable": before.count(None),
        **analyse(rows),
        "terms": rows,
    }


def _tokenizer(weights: str | None) -> measures.Tokenize | None:
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(locate(weights), local_files_only=True).tokenize if weights else None


def _link_labels(index: Index, terms: Sequence[Concept]) -> list[str | None]:
    notes = [Note(term.id, term.label, (Mention(None, spans=((0, len(term.label)),)),)) for term in terms]
    with Linker(index.folder, model="none") as linker:
        return [note.mentions[0].concept_id for note in link_all(linker, notes, given_spans=True)]


def _extra_terms(plan: Plan, index: Index, tested: Sequence[str]) -> list[Concept]:
    others = sorted(set(index.ids) - set(tested))
    chosen = random.Random(plan.seed).sample(others, min(plan.extra_terms, len(others)))
    return [index.ontology.concepts[concept_id] for concept_id in chosen]


def _tune(plan: Plan, weights: str, lessons: list[tuple[str, str]], say: Callable[[str], None]) -> Path:
    """The adapter's folder. It holds nothing but the ontology's terms."""
    from ontolink.llm.tuning import tune_texts

    name = local_name(weights, locate(weights), read_adapter(plan.adapter) if plan.adapter else None)
    schedule = {key: getattr(plan, key) for key in ("epochs", "rank", "learning_rate", "seed")}
    folder = cache_dir() / f"knowledge-{digest(name, *schedule.values(), *lessons)[:16]}"
    if not (folder / ADAPTER_WEIGHTS).exists():
        say(f"tuning on {len(lessons):,} pairs for {plan.epochs} epochs")
        losses = tune_texts(weights, lessons, folder, batch_size=BATCH_SIZE, start=plan.adapter, **schedule)
        say(f"the loss went from {losses[0]:.2f} in the first epoch to {losses[-1]:.2f} in the last")
    say(f"the adapter is in {folder}")
    return folder
