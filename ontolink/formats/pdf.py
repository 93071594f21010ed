"""A PDF as one note: the text of its pages and of their filled-in forms."""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise

import pypdfium2 as pdfium

from ontolink.errors import InputError
from ontolink.formats.source import TOO_LONG, BadNote, Source
from ontolink.records import MAX_NOTE_CHARS, Note

_RUN_OCR = "a scan needs text recognition (OCR) first"
_STAMP_CHARS = 200  # what a fax machine or a records system prints on a scan
_NO_CHARACTER = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uefff\ufffd]")
_LINE = re.compile("([^\r\n\x02\ufffe]+)([\x02\ufffe])?")  # The last two are PDFium's for a hyphen that ends a line.
_LEAST_LINE_POINTS = 7
_PARAGRAPH_GAP = 1.4  # times the usual distance between lines


def read(source: Source) -> Iterator[Note | BadNote]:
    pages: list[str] = []
    unread: list[int] = []
    size = 0
    try:
        with source.seekable() as stream, closing(pdfium.PdfDocument(stream)) as document:
            document.init_forms()
            for number in range(len(document)):
                text, whole = _page(document, number)
                pages.append(text)
                unread += [] if whole else [number + 1]
                if (size := size + len(text)) > MAX_NOTE_CHARS:
                    raise InputError(TOO_LONG)
            if document.count_attachments():
                source.warn(None, "the files attached to the PDF were not read; save them on their own")
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
            raise InputError("the PDF has a password; save a copy without one") from None
        raise InputError("not a PDF, or one that is damaged") from None
    if not size:
        raise InputError(f"the PDF has no text that can be read; {_RUN_OCR}")
    if unread:
        named = ", ".join(f"page {number}" for number in unread[:20]) + ", and more" * (len(unread) > 20)
        source.warn(None, f"no text, or little beside a picture, on {named}; {_RUN_OCR}")
    yield source.note(None, source.id, "\n".join(filter(None, pages)) + "\n")


def _page(document: pdfium.PdfDocument, number: int) -> tuple[str, bool]:
    """A page's text, and whether that is likely all that it shows."""
    with closing(document[number]) as page:
        # This makes form fields and typed remarks part of the page, once it is loaded again.
        pdfium.raw.FPDFPage_Flatten(page, pdfium.raw.FLAT_NORMALDISPLAY)
    with closing(document[number]) as page:
        text = _with_paragraphs(page.get_textpage()).strip()
        if len(_NO_CHARACTER.findall(text)) > len(text) / 4:  # Its font does not say which letters it draws.
            return "", False
        return text, len(text) > _STAMP_CHARS or (bool(text) and not _is_picture(page))


def _with_paragraphs(page: pdfium.PdfTextPage) -> str:
    """The lines, with an empty one where the page has a gap, since a heading or a denial may reach to there."""
    lines = [line for line in _LINE.finditer(page.get_text_range()) if line[1].strip()]
    starts = (min(line.end(1) - len(line[1].lstrip()), page.count_chars() - 1) for line in lines)
    bottoms = [page.get_charbox(start, loose=True)[1] for start in starts]
    drops = [0, *(above - below for above, below in pairwise(bottoms))]
    steps = sorted(drop for drop in drops if drop > _LEAST_LINE_POINTS)
    widest = _PARAGRAPH_GAP * steps[len(steps) // 4] if steps else _LEAST_LINE_POINTS
    texts = (line[1].rstrip() + "-" * bool(line[2]) for line in lines)
    return "\n".join("\n" * (drop > widest) + text for text, drop in zip(texts, drops, strict=False))


def _is_picture(page: pdfium.PdfPage) -> bool:
    boxes = (image.get_bounds() for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(area > page.get_width() * page.get_height() / 3)
