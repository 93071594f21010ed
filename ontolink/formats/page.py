"""Results as one HTML page, which runs no script and loads nothing."""

from collections.abc import Iterable
from html import escape
from typing import TextIO

from ontolink.formats.curies import vocabulary
from ontolink.formats.highlight import HIGHLIGHT_CSS, classes, details, heading, highlight
from ontolink.formats.target import WriteOptions
from ontolink.records import Mention, Note

_HEAD = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Linked findings</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff;
  max-width: 62rem; margin: auto; padding: 1rem; }}
h1 {{ font-size: 1.5rem; margin-bottom: 0; }}
h2 {{ font-size: 1.05rem; margin: 0 0 .5rem; overflow-wrap: anywhere; }}
section {{ border-top: 1px solid #ccc; padding: 1rem 0; overflow-x: auto;
  content-visibility: auto; contain-intrinsic-size: auto 15rem; }}
.note {{ white-space: pre-wrap; overflow-wrap: anywhere; line-height: 1.9; margin-bottom: .7rem; }}
.about, th {{ color: #595959; }}
table {{ border-collapse: collapse; font-size: .9rem; width: 100%; min-width: 40rem; table-layout: fixed; }}
th, td {{ text-align: left; vertical-align: top; padding: .15rem .7rem .15rem 0; overflow-wrap: anywhere; }}
th {{ font-weight: 500; border-bottom: 1px solid #ddd; }}
th:nth-child(1) {{ width: 2rem; }} th:nth-child(3), th:nth-child(5) {{ width: 6.5rem; }}
th:nth-child(6) {{ width: 4rem; }} th:nth-child(7) {{ width: 3rem; }}
{HIGHLIGHT_CSS}</style>
<h1>Linked findings</h1>
"""
_LEGEND = """<p><mark>present</mark> <mark class="absent">absent</mark>
<mark class="uncertain">uncertain or hypothetical</mark>
<mark class="family">someone else's</mark> <mark class="unlinked">no concept</mark>
<mark class="mixed overlap">shared by several</mark></p>
"""
_COLUMNS = "".join(f"<th>{name}</th>" for name in ("#", "Text", "Concept", "Label", "Status", "Subject", "Score"))


def _row(number: int, mention: Mention) -> str:
    label = (mention.label or "") + (f" ({told})" if (told := details(mention)) else "")
    cells = (mention.concept_id or "none", label, mention.status, mention.subject, f"{mention.score:.2f}")
    text = f'<mark class="{escape(classes(mention))}">{escape(mention.text)}</mark>' if mention.text else ""
    return f"<tr><td>{number}</td><td>{text}</td>{''.join(f'<td>{escape(cell)}</td>' for cell in cells)}</tr>\n"


def write(notes: Iterable[Note], out: TextIO, options: WriteOptions) -> None:
    about = []
    if options.ontology:
        name = vocabulary(options.ontology.upper()).name
        about.append(f"Concepts are from {name}, release {options.release or 'unknown'}.")
    if options.keep_text:
        about.append("The parts of a split mention share its number.")
    else:
        about.append("The notes' text is left out. Link with --keep-text to see each finding highlighted in its note.")
    out.write(f'{_HEAD}<p class="about">{escape(" ".join(about))}</p>\n{_LEGEND}')
    for note in notes:
        out.write(f"<section>\n<h2>{escape(heading(note))}</h2>\n")
        if options.keep_text:
            out.write(f'<div class="note" dir="auto">{highlight(note.text, note.mentions, numbered=True)}</div>\n')
        if note.mentions:
            rows = "".join(_row(number, mention) for number, mention in enumerate(note.mentions, 1))
            out.write(f"<table>\n<tr>{_COLUMNS}</tr>\n{rows}</table>\n")
        else:
            out.write('<p class="about">No findings.</p>\n')
        out.write("</section>\n")
    out.write("</html>\n")
