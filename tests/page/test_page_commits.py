"""The page under an index that changes."""

import pytest
from helpers import EXAMPLE, served
from page_steps import ask, expect, heading, press

import salton

FUSES = "## Fuses\n\nSwap the cartridge.\n\n"
PLUGS = "## Plugs\n\nA plug holds a cartridge, and has three pins.\n\n"
BULBS = "## Bulbs\n\nNo cartridge, no cartridge.\n\n"


@pytest.fixture(scope="module")
def _manuals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commits")
    (folder / "manuals").mkdir()
    index = salton.create(folder / "manuals.salton", model=None)
    with index, served(index.path, workers=2) as server:
        server.index, server.folder = index, folder / "manuals"
        yield server


@pytest.fixture
def manuals(_manuals):
    _manuals.index.unlearn()
    sync(_manuals, FUSES + PLUGS)
    return _manuals


def sync(server, text):
    (server.folder / "manual.md").write_text(text, "utf-8")
    server.index.sync(server.folder)


def test_a_commit_is_shown_and_the_focus_stays_on_its_text(manuals, visit):
    page = visit(manuals)
    titles = page.locator(".title")
    ask(page, "cartridge")
    expect(titles).to_have_text(["Fuses", "Plugs"])
    sync(manuals, BULBS + FUSES + PLUGS)
    expect(titles).to_have_text(["Bulbs", "Fuses", "Plugs"])
    expect(page.locator("#corpus")).to_contain_text("3 documents")
    expect(titles.nth(1)).to_be_focused()

    sync(manuals, BULBS + PLUGS)
    expect(titles).to_have_text(["Bulbs", "Plugs"])
    expect(page.locator("#view")).to_be_focused()


def test_a_commit_waits_for_a_click_to_end(manuals, visit):
    page = visit(manuals, "q=cartridge")
    page.get_by_role("link", name="Plugs").hover()
    page.mouse.down()
    with page.expect_response("**/info"):
        sync(manuals, BULBS + FUSES + PLUGS)
    page.wait_for_timeout(300)
    page.mouse.up()
    expect(page.locator("#reader-title")).to_have_text("Plugs")
    page.keyboard.press("Escape")
    expect(page.locator(".title")).to_have_text(["Bulbs", "Fuses", "Plugs"])
    expect(page.get_by_role("link", name="Plugs")).to_be_focused()


def test_nothing_answers_for_other_text_before_the_commit_is_noticed(manuals, visit):
    page = visit(manuals)
    ask(page, "cartridge")
    page.route("**/commit", lambda route: route.abort())
    sync(manuals, FUSES.replace("Swap", "Never touch") + PLUGS)
    press(page, "w")
    expect(page.locator(".why").first).to_contain_text("The index has changed")
    press(page, "m")
    expect(heading(page)).to_have_text("That document has changed")

    page.get_by_role("link", name="Back to").click()
    expect(page.locator(".hit")).to_have_count(2)
    sync(manuals, PLUGS)
    page.get_by_label("Query").press("Enter")
    expect(page.locator(".title")).to_have_text(["Plugs"])


def test_the_source_of_more_like_this_opens_only_while_it_is_the_same(manuals, visit):
    page = visit(manuals)
    ask(page, "cartridge")
    press(page, "m")
    source = page.locator(".like h2 a")
    source.click()
    expect(page.locator("#reader")).to_contain_text("Swap the cartridge")
    page.keyboard.press("Escape")
    sync(manuals, FUSES.replace("Swap", "Never touch") + PLUGS)
    expect(heading(page)).to_have_text("That document has changed")
    page.get_by_role("link", name="More like “Fuses”").click()
    expect(source).to_have_text("Fuses")


def test_a_calibration_is_noticed(manuals, visit):
    manuals.index.sync(EXAMPLE)
    page = visit(manuals, "q=password")
    expect(page.locator(".score").first).not_to_contain_text("probability")
    labels = (EXAMPLE.with_stem(f"help-desk-{name}") for name in ("queries", "qrels"))
    manuals.index.calibrate(*labels)
    expect(page.locator(".score").first).to_contain_text("probability")
    expect(page.get_by_label("Good matches only")).to_be_visible()


def test_a_hit_that_comes_under_the_pointer_takes_no_click_at_once(manuals, visit):
    page = visit(manuals, "q=cartridge")
    page.get_by_role("button", name="Relevant", exact=True).first.hover()
    sync(manuals, BULBS + FUSES + PLUGS)
    first = page.locator(".settling .judging").first
    expect(first).to_have_css("pointer-events", "none")
    expect(page.locator(".settling")).to_have_count(0)


def test_compare_keeps_its_scrolling_through_a_commit_and_back(manuals, visit):
    parts = "".join(f"## Part {number}\n\nA cartridge.\n\n" for number in range(10))
    sync(manuals, parts)
    page = visit(manuals, "q=cartridge&view=compare")
    columns = page.locator(".columns")
    columns.evaluate("box => box.scrollTo(0, 300)")
    sync(manuals, f"{parts}## Other\n\nNothing here.")
    expect(page.locator("#corpus")).to_contain_text(f"{len(manuals.index)} documents")
    page.wait_for_timeout(1000)
    expect(columns).to_have_js_property("scrollTop", 300)
    page.get_by_role("link", name="Search", exact=True).click()
    expect(columns).to_have_count(0)
    page.go_back()
    expect(columns).to_have_js_property("scrollTop", 300)
