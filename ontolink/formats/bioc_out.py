"""Results as BioC: a document for each note, with its whole text in one passage."""

import datetime
import re
from collections.abc import Iterable
from typing import Any, TextIO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from ontolink.formats.flat import free_names
from ontolink.formats.jsonl_out import json_line
from ontolink.formats.target import WriteOptions
from ontolink.records import DETAILS, Note, enclosing, text_at

Json = dict[str, Any]

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _document(note: Note) -> Json:
    annotations = []
    for number, mention in enumerate(note.mentions, 1):
        infons = {"type": "Finding", "identifier": mention.concept_id or "-", "label": mention.label}
        infons |= {"status": mention.status, "subject": mention.subject, "score": str(float(mention.score))}
        infons |= {name: value for name in DETAILS if (value := getattr(mention, name))}
        if mention.past:
            infons["past"] = "true"
        text = mention.text
        if len(mention.spans) > 1:  # BioC wants all the text from the first location to the last.
            infons["phrase"], text = text, text_at(note.text, (enclosing(mention.spans),))
        annotations.append(
            {
                "id": str(number),
                "infons": {key: value for key, value in infons.items() if value is not None},
                "text": text,
                "locations": [{"offset": start, "length": end - start} for start, end in mention.spans],
            }
        )
    passage = {
        "infons": {},
        "offset": 0,
        "text": note.text,
        "sentences": [],
        "annotations": annotations,
        "relations": [],
    }
    about = {"patient_id": note.patient_id, "date": note.date}
    about |= dict(zip(free_names(note.columns, about), note.columns.values(), strict=True))
    infons = {name: value for name, value in about.items() if value is not None}
    return {"id": note.id, "infons": infons, "passages": [passage], "annotations": [], "relations": []}


def _collection(options: WriteOptions) -> Json:
    infons = {"ontology": options.ontology, "release": options.release} if options.ontology else {}
    return {"source": "ontolink", "date": f"{datetime.date.today():%Y%m%d}", "key": "", "infons": infons}


def write_json(notes: Iterable[Note], out: TextIO, options: WriteOptions) -> None:
    out.write(json_line(_collection(options)).removesuffix("}\n") + ', "documents": [\n')
    for number, note in enumerate(notes):
        out.write(("," if number else "") + json_line(_document(note)))
    out.write("]}\n")


def _to_xml(tag: str, content: Json) -> Element:
    """Children go in the order of BioC's DTD."""
    element = Element(
        tag, {key: str(content[key]) for key in {"annotation": ["id"], "location": ["offset", "length"]}.get(tag, ())}
    )
    for key in ("source", "date", "key", "id", "infons", "offset", "locations", "text", "passages", "annotations"):
        if key == "infons":
            for name, value in content.get(key, {}).items():
                SubElement(element, "infon", key=name).text = value
        elif key.endswith("s"):
            element.extend([_to_xml(key[:-1], child) for child in content.get(key, ())])
        elif key in content and key not in element.attrib:
            SubElement(element, key).text = str(content[key])
    return element


def _xml(tag: str, content: Json) -> str:
    """Characters that XML forbids become spaces, which keeps the offsets. A bare CR would be lost in parsing."""
    return _NOT_XML.sub(" ", ElementTree.tostring(_to_xml(tag, content), "unicode")).replace("\r", "&#13;") + "\n"


def write_xml(notes: Iterable[Note], out: TextIO, options: WriteOptions) -> None:
    out.write('<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE collection SYSTEM "BioC.dtd">\n')
    out.write(_xml("collection", _collection(options)).replace("</collection>", ""))
    for note in notes:
        out.write(_xml("document", _document(note)))
    out.write("</collection>\n")
