"""Two dictionary matchers for HPO, to compare with. `pip install fasthpocr==0.1.4 fenominal==0.3.4` first.

    python -m benchmarks.peers NAME NOTES.jsonl     prints its characters a CPU second, without start-up

Both are given the release of HPO that ontolink bundles. Their indexes are kept in ontolink's cache folder.
"""

import json
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache, partial
from itertools import groupby
from pathlib import Path

from ontolink import Mention
from ontolink.files import cache_dir
from ontolink.indexer.sources import bundled_hpo, read_ontology

Peer = Callable[[str], list[tuple[str, int, int, bool]]]
"""From a text to the ID, start and end of each finding, and whether it is denied."""


def fasthpocr(longest: bool) -> Peer:
    from FastHPOCR.cr.CRIndexKB import CRIndexKB
    from FastHPOCR.HPOAnnotator import HPOAnnotator
    from FastHPOCR.IndexHPO import IndexHPO

    folder = _folder()
    if not (folder / "hp.index").exists():
        grouped: dict[str, list[str]] = {}

        def tokens_of(_: object, cluster: str, owners: dict[str, str]) -> list[str]:
            """The same as the method that it replaces, which scans every token for each cluster."""
            if not grouped:
                grouped.update((key, list(own)) for key, own in groupby(sorted(owners, key=owners.get), owners.get))
            return grouped.get(cluster, [])[:]

        CRIndexKB.compileClusterList = tokens_of
        IndexHPO(str(shutil.copy(bundled_hpo(), folder / "hp.obo")), str(folder)).index()
    annotate = partial(HPOAnnotator(str(folder / "hp.index")).annotate, longestMatch=longest)
    return lambda text: [(hit.getHPOUri(), hit.getStartOffset(), hit.getEndOffset(), False) for hit in annotate(text)]


def fenominal() -> Peer:
    from fenominal import Fenominal

    path = _folder() / "hp.json"
    if not path.exists():
        path.write_text(json.dumps({"graphs": [_obo_graph()]}))
    hits = Fenominal(str(path)).map_text
    return lambda text: [
        (h["termId"], h["span"]["start"], h["span"]["end"], h["excluded"]) for h in json.loads(hits(text))
    ]


PEERS = {"fenominal": fenominal, "FastHPOCR": partial(fasthpocr, True), "FastHPOCR-nested": partial(fasthpocr, False)}


@cache
def load(name: str) -> Peer:
    with redirect_stdout(sys.stderr):
        return PEERS[name]()


def mentions(name: str, text: str) -> list[Mention]:
    found = load(name)(text)
    return [Mention(c, spans=((a, b),), status="absent" if denied else "present") for c, a, b, denied in found]


def _folder() -> Path:
    folder = cache_dir() / "peers"
    folder.mkdir(exist_ok=True)
    return folder


def _obo_graph() -> dict[str, object]:
    hpo, purl = read_ontology(bundled_hpo()), "http://purl.obolibrary.org/obo/{}".format
    live = {purl(c.id.replace(":", "_")): c for c in hpo.concepts.values() if not c.obsolete}
    nodes, edges = [], []
    for address, concept in live.items():
        synonyms = [{"pred": f"has{own.scope.title()}Synonym", "val": own.text} for own in concept.synonyms]
        nodes.append({"id": address, "lbl": concept.label, "type": "CLASS", "meta": {"synonyms": synonyms}})
        edges += [{"sub": address, "pred": "is_a", "obj": purl(up.replace(":", "_"))} for up in concept.parents]
    version = purl(f"hp/releases/{hpo.release}/hp.json")
    return {"id": purl("hp.json"), "meta": {"version": version}, "nodes": nodes, "edges": edges}


if __name__ == "__main__":
    peer, texts = load(sys.argv[1]), [json.loads(line)["text"] for line in Path(sys.argv[2]).read_bytes().splitlines()]
    started = time.process_time()
    results = list(map(peer, texts))
    print(sum(map(len, texts)) / (time.process_time() - started))
