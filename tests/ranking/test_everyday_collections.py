"""The default ranking on code, products and sections of files."""

import csv
from pathlib import Path

import numpy as np
import pytest
from helpers import index_of, own

import salton
from salton.types.space import DEFAULT_MODEL, MULTILINGUAL_MODEL

FILES = {
    "sessions.py": 'def session():\n    return Session()\n\n\nclass Session(Base):\n    """Keeps '
    + "cookies and settings. " * 40
    + '"""\n\n    def get(self, url):\n        return self.request(url)\n',
    "api.py": "def get(url):\n    '''Uses a :class:`Session`; a Session, Session.'''\n    pass\n",
    "guide.md": "# Session\n\nSession Session: get a class Session with get.\n",
    "list.c": "static int *list_append(list *l)\n{\n  return 0;\n}\n\n"
    "void f(void)\n{\n  list_append(a); list_append(b); list_append(c);\n}\n",
}


@pytest.mark.parametrize("model", [None, "default"])
def test_an_exact_name_finds_its_definition_first(tmp_path, model):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    with salton.create(model=model) as index:
        index.sync(tmp_path, csv.__file__)
        wanted = {
            "Session": ("sessions.py", "class Session"),
            "class Session": ("sessions.py", "class Session"),
            "session()": ("sessions.py", "def session"),
            "get": ("api.py", "def get"),
            "Session.get": ("sessions.py", "def get"),
            "list_append": ("list.c", "static int"),
            "csv.DictReader": ("csv.py", "class DictReader"),
        }
        for query, (file, start) in wanted.items():
            hit = index.search(query, explain=True)[0]
            assert (Path(hit.location.path).name, start in hit.text) == (file, True), query
            assert hit.explanation.parts[-1].name == "definition"


def test_a_definition_is_first_among_added_documents_too():
    index = index_of(["parse(parse(parse(x)))", "# a long note\n" * 9 + "async def parse(x): pass"])
    assert (index.search("parse").ids, index.search("parse", mode="bm25").ids) == (
        ["1", "0"],
        ["0", "1"],
    )


def test_a_page_number_or_a_heading_does_not_lead_a_vague_query(tmp_path):
    for n, text in enumerate(["12", "Page 3 of 9", "iv", "# Overview", "# More"]):
        (tmp_path / f"{n}.md").write_text(text)
    (tmp_path / "real.md").write_text(
        "# Heirs\n\nThe estate passes to the children in equal parts."
    )
    (tmp_path / "other.md").write_text("# Soup\n\nBoil the leeks, and add the cream at the end.")
    with salton.create() as index:
        index.sync(tmp_path)
        for query in "stuff", "something general", "inheri":
            assert index.search(query)[0].title in ("Heirs", "Soup"), query
        index.add([{"id": "long", "text": "A long overview of the estate, and of all its heirs."}])
        for _ in "with the model", "without":
            assert index.search("overview")[0].id == "long"
            assert "Overview" in [hit.title for hit in index.search("overview")]
            index.reembed(None)


def test_a_model_number_meets_its_other_punctuation():
    texts = ["Sony camera DSCW170B", "Sony camera DSCW150B"]
    with salton.create(model=None) as index:
        index.add([{"id": n, "text": text} for n, text in enumerate(texts)], own([[1, 0]] * 2))
        found = index.search("Sony camera DS/CW1/50", vector=own([1, 0]), explain=True)
    assert found.ids == ["1", "0"]
    assert {part.name: part.value for part in found[0].explanation.parts}["codes"] > 0


def test_hybrid_counts_the_documents_that_match_by_a_term_or_by_meaning():
    kinds = np.repeat(np.arange(10), 20)
    vectors = np.eye(10)[kinds] + np.random.default_rng(0).normal(0, 0.05, (200, 10))
    with salton.create(model=None) as index:
        rows = [
            {"id": n, "text": "word" if n % 40 else "lamp", "kind": k} for n, k in enumerate(kinds)
        ]
        index.add(rows, own(vectors))
        search = {"vector": own(np.eye(10)[1]), "facets": ["kind"]}
        found = index.search("lamp", **search)
        assert (found.total, found.facets) == (25, {"kind": {1: 20, 0: 1, 2: 1, 4: 1, 6: 1, 8: 1}})
        assert index.search("lamp", k=1, where="kind = 2", **search).total == 1


def test_the_default_model_follows_the_language():
    assert salton.create(language="none").space.model == DEFAULT_MODEL
    with salton.create(model=None, language="german") as index:
        index.reembed()
        assert (index.space.model, index.space.precision) == (MULTILINGUAL_MODEL, "int8")
    assert salton.create(language="chinese").space.model == MULTILINGUAL_MODEL


@pytest.mark.slow
def test_the_multilingual_model_knows_german():
    index = index_of(
        ["Die Katze schläft.", "Der Wagen hat eine Panne."], model="default", language="german"
    )
    assert index.search("kaputtes Auto").ids[0] == "1"
