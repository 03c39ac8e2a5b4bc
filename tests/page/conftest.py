"""Real servers, and a headless Chromium that fails a test on any script error."""

import shutil

import pytest
from helpers import EXAMPLE, TOKEN, own, served
from page_corpus import DOCUMENTS, MANUAL

import salton

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
_PATIENCE_MS = 30_000


@pytest.fixture(scope="session", autouse=True)
def chromium():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    return path


# Not for the session: while Playwright runs, no other test could start an event loop.
@pytest.fixture(scope="module")
def browser(chromium):
    from playwright import sync_api as api

    api.expect.set_options(timeout=_PATIENCE_MS)
    with api.sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=_OFFLINE)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser):
    """Opens a server's page. `before` can set routes on it first."""
    contexts, faults = [], []

    def visit(server, fragment="", before=None, **settings):
        contexts.append(browser.new_context(**settings))
        page = contexts[-1].new_page()
        page.set_default_timeout(_PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Content Security" in said.text and faults.append(said))
        page.on("request", lambda sent: server.url in sent.url or faults.append(sent.url))
        if before:
            before(page)
        page.goto(f"{server.url}/#{fragment}")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


def _serving(index, *flags):
    with index, served(index.path, *flags) as server:
        server.index = index
        yield server


@pytest.fixture(scope="session")
def _shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    (folder / "manual.md").write_text(MANUAL, "utf-8")
    index = salton.create(folder / "shop.salton", model=None)
    index.add(DOCUMENTS)
    index.sync(folder / "manual.md")
    yield from _serving(index)


@pytest.fixture
def shop(_shop):
    """Keywords only, with markup everywhere, and no labels yet."""
    (_shop.index.path / "labels.json").unlink(missing_ok=True)
    return _shop


@pytest.fixture(scope="session")
def desk(tmp_path_factory):
    """The example with the default model, calibrated for hybrid."""
    index = salton.create(tmp_path_factory.mktemp("page") / "desk.salton")
    index.sync(EXAMPLE)
    index.calibrate(*(EXAMPLE.with_stem(f"help-desk-{name}") for name in ("queries", "qrels")))
    yield from _serving(index)


@pytest.fixture(scope="session")
def locked(tmp_path_factory):
    """The user's own vectors, behind a token."""
    index = salton.create(tmp_path_factory.mktemp("page") / "locked.salton", model=None)
    rows = [{"id": name, "text": f"{name} wind"} for name in ("north", "east", "northeast")]
    index.add(rows, vectors=own([[0, 1], [1, 0], [1, 1]]))
    yield from _serving(index, "--token", TOKEN)
