"""Word and PDF files."""

import io
import sys

import docx
import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.shared import Cm
from fpdf import FPDF
from PIL import Image

from ontolink.formats import read_notes

NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def word(body, **parts):
    document = docx.Document()
    document.element.body[:0] = list(parse_xml(f"<w:body {NAMESPACES}>{body}</w:body>"))
    for kind, content in parts.items():
        xml = f"<w:{kind} {NAMESPACES}><w:p>{content}</w:p></w:{kind}>".encode()
        part = Part(PackURI(f"/word/{kind}.xml"), "application/xml", xml, document.part.package)
        document.part.relate_to(part, f"http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}")
    return saved(document)


def picture():
    file = io.BytesIO()
    Image.new("L", (20, 20)).save(file, "png")
    return file


def test_a_letter_is_read_in_order(read, warned):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Genetics clinic"
    document.sections[0].footer.paragraphs[0].text = "Copy to the GP"
    document.add_paragraph("Dear Dr Li,\nshe has:")
    document.add_paragraph("ataxia", "List Bullet")
    table = document.add_table(3, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Examination"
    table.cell(1, 0).text, table.cell(1, 1).text, table.cell(2, 0).text = "Ptosis", "No", "Eyes"
    table.cell(2, 1).add_table(1, 1).cell(0, 0).text = "Squint"
    document.add_paragraph("Yours")
    body = "Dear Dr Li,\nshe has:\n- ataxia\nExamination\nPtosis\tNo\nEyes\tSquint\nYours"
    assert read("Letter 1.DOCX", saved(document)) == [("Letter 1", f"Genetics clinic\n\n{body}\n\nCopy to the GP\n")]
    assert not warned()


BOX = f"<w:txbxContent><w:p>{run('Boxed')}</w:p></w:txbxContent>"


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (f"<w:del><w:r><w:delText>No </w:delText></w:r></w:del><w:ins>{run('Has ')}</w:ins>{run('fits')}", "Has fits"),
        (f"<w:moveFrom>{run('a')}</w:moveFrom>{run('b')}<w:moveTo>{run('a')}</w:moveTo>", "ba"),
        (f"<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run('No ')}</w:p><w:p>{run('fits')}", "No fits"),
        (
            f"<w:sdt><w:sdtContent>{run('No ')}</w:sdtContent></w:sdt><w:hyperlink>{run('fits')}</w:hyperlink>",
            "No fits",
        ),
        (f"<w:r><w:instrText>MERGEFIELD x</w:instrText></w:r>{run('low')}<w:r><w:noBreakHyphen/></w:r>", "low-"),
        (f'<w:pPr><w:tabs><w:tab w:pos="1"/></w:tabs></w:pPr>{run("a")}<w:r><w:tab/></w:r>{run("b")}', "a\tb"),
        (f'<w:r><w:sym w:font="Wingdings" w:char="F0A8"/></w:r>{run(" Fits")}', "☐ Fits"),
        ("<w:r><w:fldChar><w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData></w:fldChar></w:r>", "☒"),
        (
            '<w:ddList><w:result w:val="1"/><w:listEntry w:val="Yes"/><w:listEntry w:val="No"/></w:ddList>',
            "No",
        ),
        (
            f"{run('No ')}<w:r><mc:AlternateContent><mc:Choice>{BOX}</mc:Choice><mc:Fallback>{BOX}</mc:Fallback>"
            f"</mc:AlternateContent></w:r>{run('fits')}",
            "No fits\n\nBoxed",
        ),
    ],
)
def test_word_text_is_what_the_page_shows(read, warned, content, text):
    assert read("a.docx", word(f"<w:p>{content}</w:p>")) == [("a", f"{text}\n")]
    assert not warned()


def test_what_word_text_is_left_out_is_said(read, warned):
    body = f"<w:p>{run('Fits')}{run(' and gout', '<w:strike/>')}</w:p><w:altChunk/>"
    assert read("a.docx", word(body, footnotes=run("Febrile"), comments=run("Sure?"))) == [("a", "Fits\n\nFebrile\n")]
    assert all(words in warned() for words in ("struck through", "embedded", "comments"))


def test_a_scan_in_a_word_file_is_said_to_be_unread(read, warned):
    document = docx.Document()
    document.add_picture(picture(), Cm(15))
    assert "no text" in read("a.docx", saved(document))[0][1]
    assert "large picture" in warned()


def pdf(*pages, password=None):
    document = FPDF()
    document.set_font("helvetica")
    if password:
        document.set_encryption("owner", password)
    for text, scanned in pages:
        document.add_page()
        if scanned:
            document.image(picture(), 0, 50, 200)
        document.multi_cell(0, text=text)
    return bytes(document.output())


def test_a_pdf_is_one_note(read, warned, monkeypatch):
    content = pdf(("No fits.\nCafé spots and low-\nset ears.\n\nPlan:", False), ("Ataxia.", False))
    text = "No fits.\nCafé spots and low-\nset ears.\n\nPlan:\nAtaxia.\n"
    assert read("a.pdf", content) == [("a", text)]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert [note.text for note in read_notes("-")] == [text]
    assert not warned()


def test_what_was_typed_onto_a_pdf_is_read(read):
    widget = b"/Type/Annot/Subtype/Widget/FT/Tx/T(a)/V(Ataxia)/F 4/Rect[50 600 300 630]/DA(/Helv 12 Tf 0 g)"
    objects = [
        b"<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[4 0 R]/NeedAppearances true>>>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Annots[4 0 R]>>",
        b"<<%s>>" % widget,
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % each for each in enumerate(objects, 1))
    assert read("a.pdf", b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF") == [("a", "Ataxia\n")]


def test_pages_without_text_are_named(read, warned):
    assert read("a.pdf", pdf(("Fits", False), ("", True), ("Fax 2/3", True))) == [("a", "Fits\nFax 2/3\n")]
    assert "on page 2, page 3;" in warned()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", lambda: pdf(("", True)), "no text"),
        ("a.pdf", lambda: pdf(("SECRET", False), password="x"), "password"),
        ("a.pdf", lambda: b"SECRET", "not a PDF"),
        ("a.docx", lambda: b"SECRET", "not a Word"),
        ("a.docx", lambda: word("<w:p/>")[:-100], "not a Word"),
    ],
)
def test_a_document_that_cannot_be_read_is_a_bad_note(read, name, content, cause):
    ((_, reason),) = read(name, content())
    assert cause in reason and "SECRET" not in reason
