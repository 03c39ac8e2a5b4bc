"""The manual's Python examples run, and its links lead somewhere."""

import re
import shutil
from urllib.parse import unquote, urlsplit

import pytest
from helpers import ROOT
from markdown_it import MarkdownIt

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def examples_of(page):
    return [t for t in tokens_of(page) if t.type == "fence" and t.info.strip() == "python"]


def links_of(page):
    inline = (child for token in tokens_of(page) for child in token.children or ())
    return [link for child in inline if (link := child.attrGet("href") or child.attrGet("src"))]


def anchors_of(page):
    """As GitHub makes them from headings."""
    tokens = tokens_of(page)
    headings = (tokens[at + 1].content for at, t in enumerate(tokens) if t.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_of([page for page in PAGES if examples_of(page)])
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for example in examples_of(page):
        lines_above = "\n" * (example.map[0] + 1)  # so that a traceback gives the page's line
        exec(compile(lines_above + example.content, str(page), "exec"), namespace)


@each_of(PAGES)
def test_links_resolve(page):
    def resolves(link):
        scheme, _, path, _, anchor = urlsplit(link)
        target = page.parent / unquote(path) if path else page
        return scheme or (target.exists() and (not anchor or unquote(anchor) in anchors_of(target)))

    assert [link for link in links_of(page) if not resolves(link)] == []
