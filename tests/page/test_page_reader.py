"""The reader: its marks, its layout, and the text around a section."""

import textwrap

import pytest
from helpers import served
from page_steps import expect

import salton

FILLER = "Nothing 🦉 happens here. " * 40
PROSE = textwrap.fill("The heron waits by the cold river until a fish comes near enough. " * 6, 80)
ITEMS = "- one small item\n- another small item"
LOG = "\n".join(f"2025-03-0{n} 12:00:00 the service started and is listening again" for n in "123")
CODE = "def wade(depth):\n\n    return " + " + ".join(["depth"] * 9)
DOCUMENTS = [
    {"id": "birds", "text": f"A pelican dives. {FILLER}Two pelicans rest. {FILLER}Pelican!"},
    {"id": "mixed", "text": f"{PROSE}\n\n{ITEMS}\n\n{LOG}\n\n```\n{CODE}\n```\n"},
]
SECTIONS = {name: f"All about the {name}." for name in ("egg", "chick", "fledgling", "adult")}


def write_guide(path, sections):
    path.write_text("".join(f"# {name}\n\n{text}\n\n" for name, text in sections.items()), "utf-8")


@pytest.fixture(scope="module")
def _aviary(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reader")
    with salton.create(folder / "aviary.salton", model=None) as index:
        index.add(DOCUMENTS)
        with served(index.path) as server:
            server.index, server.guide = index, folder / "guide.md"
            yield server


@pytest.fixture
def aviary(_aviary):
    write_guide(_aviary.guide, SECTIONS)
    _aviary.index.sync(_aviary.guide)
    return _aviary


def read(visit, server, query, **settings):
    page = visit(server, f"q={query}", **settings)
    page.locator(".hit a.title").first.click()
    return page


@pytest.mark.parametrize("query", ["pelicans", "pelicna", "pelic*&mode=boolean"])
def test_every_match_is_marked(aviary, visit, query):
    page = read(visit, aviary, query)
    marks = page.locator("#reader mark:not(.passage)")
    expect(marks).to_have_text(["pelican", "pelicans", "Pelican"])


def test_a_long_text_has_each_match_once(aviary):
    text = "a pelican dives " * 10_000
    with salton.create(model=None) as index:
        index.add([{"id": "long", "text": text}])
        spans = index.search("pelicans", mark_text=True)[0].text_matches
        assert index.search("pelicans")[0].text_matches is None
    assert spans == [(at, at + 7) for at in range(2, len(text), 16)]
    with salton.open(aviary.url) as remote:
        local = aviary.index.search("pelican", mark_text=True)[0]
        assert remote.search("pelican", mark_text=True)[0].text_matches == local.text_matches != []


@pytest.mark.parametrize("width", [360, 1280])
def test_prose_flows_and_code_keeps_its_lines(aviary, visit, width):
    page = read(visit, aviary, "heron", viewport={"width": width, "height": 800})
    assert page.locator("#reader .text").text_content() == DOCUMENTS[1]["text"]
    assert page.locator("#reader .wrapped").inner_text() == " ".join(PROSE.split())
    assert f"{ITEMS}\n\n{LOG}" in page.locator("#reader .plain").inner_text()
    code = page.locator("#reader .code")
    lines = code.evaluate("e => e.clientHeight / parseFloat(getComputedStyle(e).lineHeight)")
    assert round(lines) == 5
    assert code.evaluate("e => e.scrollWidth > e.clientWidth") == (width == 360)
    assert page.locator(".reading").evaluate("e => e.scrollWidth === e.clientWidth")
    expect(page.get_by_role("button", name="Show later text")).to_have_count(0)


def test_the_text_before_and_after_can_be_read(aviary, visit):
    page = read(visit, aviary, "chick")
    page.get_by_role("button", name="Show later text").click()
    expect(page.locator("#reader .text")).to_contain_text(["chick", "fledgling", "adult"])
    page.get_by_role("button", name="Show earlier text").click()
    expect(page.locator("#reader .text")).to_contain_text(list(SECTIONS.values()))
    expect(page.locator(".further")).to_have_text(["No earlier text.", "No later text."])


def test_text_of_another_commit_is_never_joined_on(aviary, visit):
    page = read(visit, aviary, "chick")
    expect(page.locator("#reader .text")).to_contain_text(SECTIONS["chick"])
    write_guide(aviary.guide, {"nest": "Twigs come first."} | SECTIONS)
    aviary.index.sync(aviary.guide)
    expect(page.locator("#reader .outdated")).to_contain_text("The index has changed")
    page.get_by_role("button", name="Show later text").click()
    expect(page.locator(".further").last).to_contain_text("This section has changed")
    expect(page.locator("#reader .text")).to_contain_text(SECTIONS["chick"])
