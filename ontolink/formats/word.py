"""A Word document as one note: all the text that it shows, in reading order."""

import zipfile
from collections.abc import Iterator
from typing import Any

import docx
from docx.opc.exceptions import OpcError
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from ontolink.errors import InputError
from ontolink.formats.source import BadNote, Source
from ontolink.records import Note

MAX_UNPACKED_BYTES = 300_000_000

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Word keeps a symbol as its place in a font. These are Wingdings' boxes and marks, and Symbol's signs.
_SYMBOLS = {
    "Wingdings": dict(zip("\x6f\x71\xa8\x78\xfd\xfe\xfb\xfc\xe1\xe2", "☐☐☐☒☒☑✗✓↑↓", strict=True)),
    "Wingdings 2": dict(zip("\xa3\x52\x53\x54\x50\x4f", "☐☑☒☒✓✗", strict=True)),
    "Symbol": dict(zip("\xa3\xb3\xb1\xb0\xad\xaf\x61\x62\x67\x6d<>+-", "≤≥±°↑↓αβγμ<>+-", strict=True)),
}
_NOT_SHOWN = {"del", "moveFrom", "pPr", "rPr", "rt", "tblPr", "trPr", "tcPr", "sdtPr"}
_LARGE_PICTURE = (12 * 360_000) ** 2  # 12 cm square, in Word's units


def read(source: Source) -> Iterator[Note | BadNote]:
    """Headers come first, then the body, diagrams, footnotes and footers. Tracked changes count as accepted."""
    try:
        with source.seekable() as stream:
            with zipfile.ZipFile(stream) as archive:
                if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                    raise InputError(f"the document unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes")
            document = docx.Document(stream)
        related = [link for link in document.part.rels.values() if not link.is_external]

        def parts(*kinds: str) -> list[Any]:
            return [parse_xml(r.target_part.blob) for kind in kinds for r in related if r.reltype.endswith(f"/{kind}")]

        roots = [*parts("header"), document.element, *parts("diagramData", "footnotes", "endnotes", "footer")]
        texts = [_Story(source).text(root) for root in roots]
        if any(_Story(source).text(root) for root in parts("comments")):
            source.warn(None, "the comments in the margin were not read")
    except (zipfile.BadZipFile, OpcError, LookupError, ValueError, SyntaxError, RuntimeError):
        raise InputError("not a Word .docx document, or one that is damaged or has a password") from None
    if not any(texts):
        raise InputError("the document has no text; if it holds a scan, run text recognition (OCR) on that first")
    yield source.note(None, source.id, "\n\n".join(filter(None, dict.fromkeys(texts))) + "\n")


class _Story:
    """The text of one part of a document. A paragraph is a line, and so is a table's row, with tabs between cells."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._boxes: list[str] = []

    def text(self, element: Any) -> str:
        return self._inside(element).strip("\n\t ")

    def _inside(self, element: Any) -> str:
        return "".join([self._of(child) for child in element.iterchildren("{*}*")])

    def _of(self, element: Any) -> str:
        name = element.tag.rpartition("}")[2]
        match name:
            case "t":
                return element.text or ""
            case "p":
                return self._paragraph(element)
            case "r" if any(_is_on(element.find(f"{{*}}rPr/{{*}}{mark}")) for mark in ("vanish", "strike", "dstrike")):
                if self._inside(element).strip():
                    self._source.warn(None, "text that is hidden or struck through was left out")
                return ""
            case "tr" if element.find("{*}trPr/{*}del") is not None:
                return ""
            case "tr":
                return self._inside(element).rstrip("\t") + "\n"
            case "tc":
                return self.text(element) + "\t"
            case "txbxContent":  # It follows the paragraph that it is tied to, so as to cut no sentence.
                self._boxes.append(f"\n{_Story(self._source).text(element)}\n\n")
                return ""
            case "AlternateContent":  # The same content, for newer and older programs.
                return "".join(self._inside(choice) for choice in element[:1])
            case "sym":
                code = int(element.get(qn("w:char"), "20"), 16) & 0xFF
                return _SYMBOLS.get(element.get(qn("w:font")), {}).get(chr(code), " ")
            case "checkBox":
                state = element.find("{*}checked")
                return "☒" if _is_on(element.find("{*}default") if state is None else state) else "☐"
            case "ddList":
                chosen, entries = element.find("{*}result"), element.findall("{*}listEntry")
                place = 0 if chosen is None else int(chosen.get(qn("w:val")))
                return "".join(entry.get(qn("w:val"), "") for entry in entries[place : place + 1])
            case "altChunk" | "OLEObject":
                self._source.warn(None, "a file that is embedded in the document was not read; save it on its own")
            case "extent" if int(element.get("cx", 0)) * int(element.get("cy", 0)) > _LARGE_PICTURE:
                if element.getparent().find(".//{*}pic") is not None:
                    self._source.warn(None, "any text in a large picture was not read; a scan needs OCR first")
        return "" if name in _NOT_SHOWN else _CHARACTERS.get(name) or self._inside(element)

    def _paragraph(self, element: Any) -> str:
        text, boxes = self._inside(element), "".join(self._boxes)
        self._boxes.clear()
        number, style = (element.find(f"{{*}}pPr/{path}") for path in ("{*}numPr/{*}numId", "{*}pStyle"))
        styled = style is not None and style.get(qn("w:val"), "").startswith(("ListBullet", "ListNumber"))
        bullet = "- " if text.strip() and (styled if number is None else _is_on(number)) else ""
        joined = any(element.find(f"{{*}}pPr/{{*}}rPr/{{*}}{mark}") is not None for mark in ("del", "moveFrom"))
        return bullet + text + ("" if joined else "\n") + boxes


def _is_on(setting: Any) -> bool:
    return setting is not None and setting.get(qn("w:val")) not in ("0", "false", "off")
