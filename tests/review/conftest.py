import os
import shutil
from contextlib import contextmanager

import pytest

from ontolink.review.app import review_app
from ontolink.review.labels import LabelsFile
from ontolink.review.session import Session
from ontolink.servers.web import Access
from tests.serving import TOKEN, running


@pytest.fixture
def labels(tmp_path):
    return tmp_path / "reviewed.jsonl"


@pytest.fixture
def review(toy_linker, labels):
    """Starts a review of some notes, and gives its address."""
    toy_linker.link("Ptosis."), toy_linker.search("ptosis")  # A first call compiles, for longer than a page waits.

    @contextmanager
    def start(notes, unread=(), port=0, keep_mentions=False, linker=toy_linker):
        with LabelsFile(labels) as file:
            session = Session(notes, file.read(), file, linker, keep_mentions)
            with running(review_app(session, Access(TOKEN), unread), port) as url:
                yield url

    return start


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on the PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def tabs(browser):
    """Opens tabs of one laptop's browser. No script may fail in them, and no request may leave the page's server."""
    problems = []

    def open_tab(url):
        own = "/".join(url.split("/")[:3]) + "/"
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("request", lambda request: own in request.url or problems.append(request.url))
        page.goto(url)
        return page

    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        yield open_tab
    assert not problems
