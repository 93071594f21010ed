"""The documentation's links resolve, and its examples run and print what they show.

Every Python block is run, unless it matches `NEEDS_MORE` or follows a comment such as `<!-- not run: needs a GPU -->`.
Comment lines straight after a `print` are its output. The tutorial's commands are run too, with their output below
them. In shown output, `...` stands for part of a line, or by itself for any lines. Spacing does not count.
"""

import ast
import io
import json
import re
import shlex
import shutil
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from itertools import count, pairwise, takewhile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from ontolink.cli import main
from ontolink.indexer.build import write_index
from ontolink.indexer.encoders import FITTED
from ontolink.indexer.selection import Selection
from tests.serving import address_in, client_of, started

ROOT = Path(__file__).parent.parent
TUTORIAL = ROOT / "docs/tutorial.md"
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md")])
NEEDS_MORE = re.compile(r"open_model\(|tune_choices\(|SentenceTransformer\(|^[^#\n]*https?://", re.MULTILINE)
"""A download, a model's folder or a server. The tutorial starts its own server, so all of it is run."""


class Block(NamedTuple):
    language: str
    code: str
    line: int


class Terminal(io.StringIO):
    def isatty(self):
        return True


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def anchors_of(page):
    """As GitHub makes them from the headings."""
    tokens, anchors = tokens_of(page), set()
    for opening, heading in pairwise(tokens):
        if opening.type == "heading_open":
            words = "".join(part.content for part in heading.children if part.type != "html_inline")
            first = re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-")
            anchors.add(next(each for n in count() if (each := f"{first}-{n}" if n else first) not in anchors))
    return anchors


def broken_links(page):
    for part in (part for token in tokens_of(page) for part in token.children or ()):
        link = unquote(part.attrs.get("href") or part.attrs.get("src") or "")
        if link and not re.match("[a-z]+:", link):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors_of(target)):
                yield link


def blocks_of(page):
    return [
        Block(token.info, token.content, token.map[0] + 1)
        for before, token in pairwise([None, *tokens_of(page)])
        if token.type == "fence" and not (before and before.content.startswith("<!-- not run:"))
    ]


def python_of(page):
    return [block for block in blocks_of(page) if block.language == "python" and not NEEDS_MORE.search(block.code)]


def assert_shown(printed, shown):
    def lines(text):
        return [re.sub("─+", "─", " ".join(line.split())) + "\n" for line in text.splitlines() if line.strip()]

    pattern = "".join(r"(.*\n)*" if x == "...\n" else re.escape(x).replace(r"\.\.\.", ".*") for x in lines(shown))
    assert re.fullmatch(pattern, "".join(lines(printed))), f"The page shows:\n{shown}\nThe example printed:\n{printed}"


def run_python(page, block, names):
    """A statement at a time. A traceback has the page's line numbers."""
    source = "\n" * block.line + block.code
    for statement in ast.parse(source).body:
        with redirect_stdout(io.StringIO()) as printed:
            exec(compile(ast.Module([statement], []), str(page), "exec"), names)
        comments = list(takewhile(lambda line: line.startswith("#"), source.splitlines()[statement.end_lineno :]))
        if comments and "print(" in ast.unparse(statement):
            assert_shown(printed.getvalue(), "\n".join(line[2:] for line in comments))


def run_command(arguments):
    """What a user sees on the terminal: the output, and then the messages."""
    with redirect_stdout(Terminal()) as output, redirect_stderr(io.StringIO()) as messages:
        assert main(arguments) == 0, messages.getvalue()
    return re.sub(r"\x1b\[[\d;]*m", "", output.getvalue()) + messages.getvalue()


def review_as_told(address):
    """Adds the term for "TTW", accepts all else and finishes each letter, by the requests that the page makes."""
    with client_of(*address.split("/#token=")) as client:

        def ask(path, **body):
            return client.post(f"/api/{path}", json=body).raise_for_status().json()

        [hit, *_] = ask("search", phrase="tip-toe gait")
        for row in ask("start")["rows"]:
            note = ask("note", note=row["id"])
            changes = [
                {"id": each["id"], "before": each["decision"], "after": each["decision"] | {"state": "accepted"}}
                for each in note["findings"]
            ]
            if found := re.search("TTW", note["text"]):
                read = ask("suggest", note=row["id"], span=found.span())
                added = read | {"state": "accepted", "concept_id": hit["concept_id"], "spans": [found.span()]}
                changes.append({"id": "added", "before": None, "after": added})
            ask("change", note=row["id"], changes=changes, reviewed=True)


def small_index(hpo_index, labels):
    """Only the labelled concepts, since training on the whole of HPO takes minutes."""
    notes = map(json.loads, Path(labels).read_bytes().splitlines())
    selection = Selection(allowed={mention["concept_id"] for note in notes for mention in note["mentions"]})
    (folder := Path("small")).mkdir()
    write_index(folder, hpo_index.ontology, selection, (FITTED,))
    return str(folder)


@pytest.fixture
def scratch(hpo_index, tmp_path, monkeypatch):
    """A folder with the example files, both loose and in `examples/`."""
    for folder in (tmp_path, tmp_path / "examples"):
        shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.setenv("TERM", "xterm")


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_resolve(page):
    assert not list(broken_links(page))


def test_broken_links_are_noticed(tmp_path):
    (page := tmp_path / "a.md").write_text(
        "# The `k` option\n# The k option\n[a](#the-k-option-1) [b](a.md#k) ![c](c.png) [d](https://a.test) `[e](e)`"
    )
    assert list(broken_links(page)) == ["a.md#k", "c.png"]


def test_wrong_output_is_noticed():
    run_python("page", Block("python", "print('a  b', 0.97, 'c')\n# a b ... c\n", 1), {})
    with pytest.raises(AssertionError, match="The page shows"):
        run_python("page", Block("python", "print('HP:0001250')\n# HP:0001251\n", 1), {})


def test_most_examples_are_run():
    written = sum(token.info == "python" for page in PAGES if page != TUTORIAL for token in tokens_of(page))
    run = sum(len(python_of(page)) for page in PAGES if page != TUTORIAL)
    assert run >= max(8, written / 2) and python_of(ROOT / "README.md")


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if page != TUTORIAL and python_of(page)], ids=name_of)
def test_python_examples(page, scratch, no_network):
    names = {"__name__": "__main__"}
    for block in python_of(page):
        run_python(page, block, names)


@pytest.mark.slow
def test_tutorial(scratch, hpo_index, quick_builds):
    """The servers are the real commands. The service takes any free port, in place of the one that the page shows."""
    names, real, commands = {}, {}, set()

    def filled(text):
        for placeholder, value in real.items():
            text = text.replace(placeholder, value)
        return text

    def printed_by(arguments):
        match arguments:
            case ["review", *_]:
                with started(*arguments) as (process, printed):
                    review_as_told(address_in(printed))
                    process.kill()
                    return process.stderr.read() + printed
            case ["serve", *_]:
                _, printed = servers.enter_context(started(*arguments, "--port", 0))
                real["http://127.0.0.1:8750"] = address_in(printed)
                real["YOUR-TOKEN"] = re.search(r"Token: (\S+)", printed)[1]
                return printed
            case ["train", labels, *_]:
                return run_command([*arguments, "--index", small_index(hpo_index, labels)])
        return run_command(arguments)

    with ExitStack() as servers:
        for block in blocks_of(TUTORIAL):
            if block.language == "python":
                run_python(TUTORIAL, block._replace(code=filled(block.code)), names)
            elif block.language == "csv":
                assert Path("visits.csv").read_text("utf-8").startswith(block.code)
            elif block.language == "console":
                for entry in re.split(r"^\$ ", block.code, flags=re.MULTILINE)[1:]:
                    command, _, shown = entry.partition("\n")
                    program, *arguments = shlex.split(command)
                    assert program == "ontolink"
                    printed = printed_by(arguments)
                    assert_shown(printed, filled(shown) or "...")
                    commands.add(arguments[0])

    assert commands >= {"link", "review", "export", "train", "runs", "serve"}
    for written in ("terms.csv", "results/mentions.csv", "results/note_nlp.csv", "results/observations.ndjson"):
        assert "HP:0007359" in Path(written).read_text("utf-8"), written  # Focal-onset seizure
