"""Linking through a vLLM server, beside plain retrieval-augmented prompting of the same server.

Both sides use one client, so ONTOLINK_CONCURRENCY bounds both. The server should not have seen these notes, since it
remembers the beginnings of prompts.
"""

import re
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from timing.bench import Bench


def _timed(job: Callable[[], Any]) -> tuple[Any, float]:
    started = time.perf_counter()
    return job(), time.perf_counter() - started


def model(bench: Bench) -> None:
    from ontolink import Linker
    from ontolink.eval.baselines import Baselines
    from ontolink.eval.experiments.methods import link_all
    from ontolink.eval.metrics import Rules, evaluate
    from ontolink.eval.passages import unlabelled
    from ontolink.formats import read_gold

    count, labelled = bench.args.model_notes, read_gold([bench.args.gold])
    with Linker(bench.args.index, bench.args.server) as linker:
        _, seconds = _timed(linker.describe)
        bench.row("weighing the model, once for each model and index", seconds, "s wall")
        plain = Linker(bench.args.index, "none")
        plain.link("Loads the compiled code, and repairs a wrod.")
        baselines = Baselines(linker.model, plain.index, plain.search_many)
        gold = labelled[:count]
        notes, rules = unlabelled(gold, False), Rules(plain.index.ontology, tuple(plain.index.manifest["roots"]))
        ours, our_seconds = _timed(lambda: link_all(linker, notes, False))
        theirs, their_seconds = _timed(lambda: baselines.rag(notes).notes)
        our_f1, their_f1 = (evaluate(gold, found, rules)["note"]["f1"] for found in (ours, theirs))
        bench.row(
            f"ontolink: {len(notes)} notes, {linker.usage['asked']} questions", len(notes) / our_seconds, "notes/s wall"
        )
        bench.row("plain retrieval-augmented prompting", len(notes) / their_seconds, "notes/s wall")
        bench.row("  ontolink over it", their_seconds / our_seconds, "times, wall", least=10)
        bench.row("  its F1", their_f1)
        bench.row("  ontolink's F1", our_f1, least=round(their_f1, 3))
        _questions(bench, linker.model, baselines, unlabelled(labelled[count:], True))


def _questions(bench: Bench, server: Any, baselines: Any, notes: list) -> None:
    """The same mentions and candidates, asked about in three ways that take turns."""
    from ontolink.eval.baselines.prompted import ID_TOKENS, RETRIEVED
    from ontolink.llm.base import Question
    from ontolink.llm.prompts import choice_prompt

    # One mention from a note, so that no way gains from a prompt that begins as another did.
    asked = [(note.text, note.mentions[0]) for note in notes if note.mentions][: bench.args.model_notes]
    found = baselines.search([mention.text for _, mention in asked], RETRIEVED)
    cases = [(text, replace(mention, candidates=tuple(top))) for (text, mention), top in zip(asked, found, strict=True)]

    def question(text: str, mention: Any) -> Question:
        return Question(mention.text, text, tuple(candidate.label for candidate in mention.candidates))

    def shortest(text: str, mention: Any) -> str:
        """ontolink's own prompt, with an ID for each letter."""
        ids = iter([*(candidate.concept_id for candidate in mention.candidates), "NONE"])
        prompt = choice_prompt(question(text, mention)).replace("its letter", "its ID")
        return re.sub(r"(?m)^[A-Z]\.", lambda _: next(ids), prompt)

    def with_ids(prompt: Callable[[str, Any], str]) -> Callable[[list], object]:
        return lambda some: server.generate(
            [prompt(*case) for case in some],
            max_tokens=ID_TOKENS,
            patterns=["|".join([*(re.escape(c.concept_id) for c in m.candidates), "NONE"]) for _, m in some],
        )

    ways = {
        "ontolink's questions": lambda some: server.choose([question(*case) for case in some]),
        "a grammar of each mention's IDs, in the baseline's prompt": with_ids(
            lambda text, mention: baselines.prompts.select(text, mention, mention.candidates)
        ),
        "a grammar of each mention's IDs, in ontolink's prompt": with_ids(shortest),
    }
    seconds = dict.fromkeys(ways, 0.0)
    for half in (cases[::2], cases[1::2]):
        for name, way in ways.items():
            seconds[name] += _timed(lambda way=way, half=half: way(half))[1]
    (name, ours), *others = seconds.items()
    bench.row(f"{name}, {len(cases)} of them", len(cases) / ours, "questions/s wall")
    for name, theirs in others:
        bench.row(name, len(cases) / theirs, "questions/s wall")
        bench.row("  ontolink over it", theirs / ours, "times, wall", least=2)
