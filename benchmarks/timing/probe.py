"""One measurement through the Python interface, in a process of its own: probe.py JOB NOTES SETTINGS_AS_JSON."""

import json
import re
import sys
import time
from dataclasses import replace
from statistics import median

from ontolink import Linker
from ontolink.formats import read_gold
from ontolink.records import text_at


def link(linker, notes):
    return {"chars": sum(len(note.text) for note in notes), "mentions": sum(map(len, linker.link_many(notes)))}


def given(linker, notes):
    return {"mentions": sum(map(len, linker.link_many(notes, given_spans=True)))}


def search(linker, notes):
    phrases = [text_at(note.text, mention.spans) for note in notes for mention in note.mentions if mention.spans]
    return {"phrases": len(linker.search_many(phrases))}


def sentences(linker, notes):
    """One call for each sentence, none of which the linker has met."""
    distinct = dict.fromkeys(sentence for note in notes for sentence in re.split(r"(?<=\.)\s+", note.text))
    walls, cpus = [], []
    for sentence in [sentence for sentence in distinct if len(sentence) > 30][:400]:
        wall, cpu = time.perf_counter(), time.process_time()
        linker.link(sentence)
        walls.append(1000 * (time.perf_counter() - wall))
        cpus.append(1000 * (time.process_time() - cpu))
    return {"wall_ms": median(walls), "cpu_ms": median(cpus), "slow_cpu_ms": sorted(cpus)[len(cpus) * 95 // 100]}


def offsets(linker, notes):
    """Link one note, and see that its last mention is the finding that ends it."""
    (note,) = notes
    mentions = linker.link(note.text)
    right = all(text_at(note.text, mention.spans) == mention.text for mention in mentions)
    return {"right": right and bool(mentions) and mentions[-1].spans[-1][1] == len(note.text) - 1}


def main(job, path, settings):
    work = {function.__name__: function for function in (link, given, search, sentences, offsets)}[job]
    linker = Linker(**json.loads(settings))
    linker.link("Short neck, no seizurs. Height -3 SD.")
    notes = read_gold([path])
    if work not in (given, search):
        notes = [replace(note, mentions=()) for note in notes]
    started = time.process_time()
    result = work(linker, notes)
    print(json.dumps({**result, "cpu": time.process_time() - started}))


if __name__ == "__main__":
    main(*sys.argv[1:])
