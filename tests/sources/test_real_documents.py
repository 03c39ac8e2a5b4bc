"""Finding the right place in documents of real size."""

import csv
import random
from pathlib import Path

import pytest
from helpers import EXAMPLE

import salton

PYTHON_DOCS = Path("/usr/share/doc/python3.11/html/_sources")
needs_python_docs = pytest.mark.skipif(
    not PYTHON_DOCS.is_dir(), reason="Debian's python3.11-doc is not installed"
)
QUESTION = "how many hearts does an octopus have"
ANSWER = "Octopuses have three hearts, two of which pump blue blood through the gills."


def assert_finds_join(index, mode):
    path = (PYTHON_DOCS / "library" / "os.path.rst.txt").resolve()
    lines = path.read_text("utf-8").split("\n")
    starts = [n for n, line in enumerate(lines, 1) if line.startswith(".. function::")]
    start = lines.index(".. function:: join(path, *paths)") + 1
    following = starts[starts.index(start) + 1]

    hits = index.search("os.path.join", mode=mode, k=3)
    places = [(hit.location.path, hit.location.start_line) for hit in hits]
    assert (str(path), start) in places
    hit = hits[places.index((str(path), start))]
    assert hit.title == "os.path.join"
    assert start <= hit.location.line <= hit.location.end_line < following
    assert hit.text == "\n".join(lines[start - 1 : hit.location.end_line])
    assert not "".join(lines[hit.location.end_line : following - 1]).strip()


@needs_python_docs
def test_keywords_find_a_definition_in_pythons_manual(index):
    assert len(index.sync(PYTHON_DOCS).added) > 400
    assert_finds_join(index, "bm25")


@pytest.mark.slow
@needs_python_docs
def test_hybrid_finds_it_among_related_modules():
    with salton.create() as index:
        patterns = [f"library/{start}*.rst.txt" for start in ("os", "p", "s[ht]")]
        assert len(index.sync(PYTHON_DOCS, include=patterns).added) > 30
        assert_finds_join(index, "hybrid")


@pytest.fixture(scope="module")
def pages():
    """Fifty pages of about 300 words, as lines. Only the very last line is about the question."""
    with EXAMPLE.open(encoding="utf-8", newline="") as file:
        lines = [row["text"] for row in csv.DictReader(file) if row["text"].isascii()]
    shuffling = random.Random(0)
    pages = [shuffling.choices(lines, k=16) for _ in range(50)]
    pages[-1].append(ANSWER)
    return pages


def write_pdf(path, pages):
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 600 800]"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
    ]
    for lines in pages:
        content = "BT /F 8 Tf 20 TL 30 750 Td " + "".join(f"({line})' " for line in lines) + "ET"
        objects.append(f"<</Type/Page/Parent 2 0 R/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(content)}>>stream\n{content}\nendstream")
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    path.write_text(f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF")
    return path


def test_dense_finds_the_last_line_of_a_long_pdf(pages, tmp_path):
    with salton.create() as index:
        index.sync(write_pdf(tmp_path / "handbook.pdf", pages))
        hit = index.search(QUESTION, mode="dense")[0]
        assert hit.location.page == 50
        assert hit.text[slice(*hit.passage)].endswith(ANSWER)


def test_dense_finds_the_last_line_of_one_long_text(pages):
    text = "\n\n".join("\n".join(lines) for lines in pages)
    with salton.create() as index:
        index.add([{"id": "long", "text": text}, {"id": "short", "text": "Whales are mammals."}])
        hit = index.search(QUESTION, mode="dense")[0]
        assert (hit.id, hit.passage.end) == ("long", len(text))
        assert len(text[slice(*hit.passage)]) < len(text) / 50
