"""Writes the Word letter and the PDF letter in `letters/`. It needs the `dev` extra, for fpdf2."""

from pathlib import Path

from docx import Document
from fpdf import FPDF

LETTERS = Path(__file__).parent / "letters"

word = Document()
word.add_paragraph("Dear colleague,")
word.add_paragraph("Thank you for referring this girl, who is now three. She has had focal seizures since age 2.")
word.add_heading("Examination", level=2)
table = word.add_table(rows=0, cols=2)
for row in [("Eyes", "Mild left ptosis"), ("Ears", "Low-set, posteriorly rotated ears"), ("Mouth", "No cleft palate")]:
    for cell, text in zip(table.add_row().cells, row, strict=True):
        cell.text = text
word.add_paragraph("Yours sincerely,\nClinical genetics")
word.save(LETTERS / "P1" / "genetics.docx")

pdf = FPDF()
pdf.add_page()
pdf.set_font("Helvetica", size=11)
pdf.multi_cell(
    w=0,
    h=6,
    align="L",
    text="Dear colleague,\n\n"
    "This boy of five has frequent falls and TTW. On examination he has enlarged calves and proximal muscle weakness. "
    "His uncle had cardiomyopathy.\n\n"
    "Yours sincerely,\nPaediatric neurology",
)
pdf.output(LETTERS / "P2" / "clinic.pdf")
