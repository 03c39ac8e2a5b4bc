"""A user's function, an `Encoder` of their own, and LangChain's embeddings."""

from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, cli, cli_json, index_of
from langchain_core.embeddings import DeterministicFakeEmbedding, Embeddings
from local_service import hashed_words
from test_embedding import model_folder
from tokenizers import Tokenizer

import salton
from salton.analysis.passages import Splitter
from salton.types.space import DEFAULT_MODEL

TEXTS = {"a": "red fox", "b": "blue whale", "c": "green printer"}
ANSWER = "Octopuses have three hearts."


class Recorded(salton.Encoder):
    name = "words"

    def __init__(self):
        self.calls = []

    def encode(self, texts, role):
        self.calls += [(role, text) for text in texts]
        return hashed_words(texts)


class Words(Embeddings):
    def __init__(self, salt=""):
        self.salt = salt

    def embed_documents(self, texts):
        return hashed_words([f"{text}{self.salt}" for text in texts]).tolist()

    def embed_query(self, text):
        return self.embed_documents([text])[0]


def words(function=hashed_words, **settings):
    return salton.Embedder(function, name="words", **settings)


@pytest.mark.parametrize("make", [words, Recorded, Words])
@pytest.mark.parametrize("shards", [None, 3])
def test_sync_and_citations(tmp_path, make, shards):
    note = tmp_path / "minutes.txt"
    note.write_text("The committee reviewed the budget.\n" * 200 + f"\n{ANSWER}\n")
    settings = {"shards": shards, "passage_tokens": 32, "passage_overlap": 0}
    with salton.create(tmp_path / "index", model=make(), **settings) as index:
        assert index.sync(note).embedded
        index.add({"id": id, "text": text} for id, text in TEXTS.items())
    with salton.open(tmp_path / "index", model=make()) as index:
        assert index.search("a whale").mode == "hybrid"
        hit = index.search("three hearts", mode="dense")[0]
        assert hit.text[slice(*hit.passage)].endswith(ANSWER)
        assert hit.passage.end - hit.passage.start < 150
        assert hit.location.path == str(note)
        note.write_text(note.read_text().replace("three", "3"))
        assert index.sync().embedded == 1


def test_roles_and_prompts():
    encoder = Recorded()
    index = salton.create(model=encoder, query_prompt="q: ", document_prompt="d: ")
    index.add([{"id": "a", "title": "Fox", "text": "red"}])
    index.search("fox")
    assert encoder.calls[1:] == [("document", "d: Fox red"), ("query", "q: fox")]


def test_an_absent_embedder_is_said_to_be_absent():
    made = index_of(TEXTS, model=words())
    index = salton.open(made.path)
    for attempt in (
        lambda: index.search("fox"),
        lambda: index.search("fox", mode="dense"),
        lambda: index.embed(["fox"]),
        lambda: index.add([{"id": "d", "text": "new"}]),
    ):
        with pytest.raises(salton.ModelError, match=r"'words', was not given.*model="):
            attempt()
    vector = salton.Vectors(hashed_words(["fox"]), "words")
    assert index.search("fox", vector=vector) == made.search("fox", vector=vector)
    assert index.search("fox", mode="bm25").ids == ["a"]
    assert len(index.similar("a")) == 2
    index.add([{"id": "a", "text": "red fox", "year": 2020}])
    assert (index.delete(["b"]), index.get("a").fields) == (1, {"year": 2020})


def test_one_vector_space():
    index = index_of(TEXTS, model=words())
    own = salton.create(model=None)
    own.add([{"id": "a"}], salton.Vectors(np.ones((1, 64)), "words"))
    for other, embedder, message in [
        (index, salton.Embedder(hashed_words, name="other"), "'other'.*'words'"),
        (index, words(dimensions=8), "8 dimensions"),
        (index, words(max_tokens=100), "max_tokens is 100"),
        (own, words(), "given as Vectors"),
        (salton.create(model=None), words(), "no vectors"),
        (salton.create(), salton.Embedder(hashed_words, name=DEFAULT_MODEL), "built-in"),
    ]:
        with pytest.raises(salton.VectorSpaceError, match=message):
            salton.open(other.path, model=embedder)
    shorter = salton.open(index.path, model=words(lambda texts, role: np.ones((len(texts), 8))))
    with pytest.raises(salton.VectorSpaceError, match="8 dimensions"):
        shorter.add([{"id": "d", "text": "new"}])


def test_langchain_embeddings_are_known_by_their_vectors():
    index = index_of(TEXTS, model=Words())
    for other in Words(" salt"), DeterministicFakeEmbedding(size=64):
        with pytest.raises(salton.VectorSpaceError, match="Words #"):
            salton.open(index.path, model=other)
    assert index_of(TEXTS, model=words(Words())).space.model == "words"


def test_reembed_to_an_embedder_and_back():
    index, meanwhile = index_of(TEXTS, model=words(), passage_tokens=64), []
    earlier, before = salton.open(index.path, model=words()), index.search("fox")
    longer = words(lambda texts, role: hashed_words(texts, dimensions=128))
    index.reembed(longer, progress=lambda *_: meanwhile.append(index.search("fox")))
    assert meanwhile == [before]
    assert (index.space.dimensions, index.space.passage_tokens) == (128, 64)
    assert index.search("fox") == index_of(TEXTS, model=longer).search("fox")
    with pytest.raises(salton.VectorSpaceError, match="64 dimensions"):
        earlier.search("fox")
    index.reembed()
    assert earlier.search("ocean mammal").ids[0] == "b"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows[1:], r"shape is \(1, 64\) for 2 texts"),
        (lambda rows: rows[0], r"shape is \(64,\) for 2 texts"),
        (lambda rows: rows * np.nan, "holds NaN"),
        (lambda rows: rows * 0, "is zero"),
        (lambda rows: [rows[0], rows[1][:9]], "dimensions, and others"),
        (lambda rows: None, "must give one usable vector"),
        (lambda rows: 1 / 0, "ZeroDivisionError: division by zero"),
    ],
)
def test_a_bad_reply_loses_nothing(spoil, message):
    paid, faults = [], [None, spoil]

    def function(texts, role):
        if faults and (fault := faults.pop(0)):
            return fault(hashed_words(texts))
        paid.extend(texts)
        return hashed_words(texts)

    index = salton.create(model=words(function, dimensions=64, batch_size=2))
    rows = [{"id": str(n), "text": f"text {n}"} for n in range(6)]
    with pytest.raises(salton.ModelError, match=message):
        index.add(rows)
    assert (len(index), len(paid)) == (0, 2)
    index.add(rows)
    assert sorted(paid) == [row["text"] for row in rows]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: salton.create(model=hashed_words), "wrap a function"),
        (lambda: salton.Embedder("words", name="words"), "takes a function"),
        (lambda: salton.Embedder(hashed_words, name=" "), "needs the name"),
        (lambda: words(batch_size=0), "batch_size must be"),
        (lambda: words(tokenizer=str.split), "tokenizer must be"),
        (lambda: salton.create(model=words(), precision="int8"), "for built-in models"),
        (lambda: salton.create(model=words(), passage_tokens=600), "reads only 512"),
        (lambda: salton.open("http://127.0.0.1:1", model=words()), "its own model"),
        (lambda: salton.create(model=words()).sync(ROOT / "README.md", ray="local"), "without Ray"),
    ],
)
def test_bad_settings(attempt, message):
    with pytest.raises(salton.InputError, match=message):
        attempt()


def test_a_given_tokenizer_cuts_the_passages_and_is_left_as_it_was():
    tokenizer = Tokenizer.from_file(str(model_folder(DEFAULT_MODEL) / "tokenizer.json"))
    encoder, settings = Recorded(), tokenizer.truncation
    encoder.tokenizer, encoder.max_tokens = tokenizer, 200
    index_of(["understanding " * 198], model=encoder).search("printer " * 300)
    assert [len(text.split()) for _, text in encoder.calls[1:]] == [198, 198]
    assert tokenizer.truncation == settings


def test_the_estimate_of_tokens_is_cautious():
    real = Splitter(Tokenizer.from_file(str(model_folder(DEFAULT_MODEL) / "tokenizer.json")))
    prose, code = (ROOT / "docs" / "architecture.md"), Path(__file__)
    for text in prose.read_text("utf-8"), code.read_text("utf-8"), "東京は日本の首都です。" * 50:
        assert 0.99 < Splitter(None).count(text) / real.count(text) < 1.6


def test_evaluation_measures_an_embedder_by_default():
    report = index_of(TEXTS, model=words()).evaluate({"q": "fox"}, {"q": {"a": 1}})
    assert list(report.systems) == ["hybrid", "bm25", "dense"]


def test_typos_are_corrected_without_a_tokenizer():
    assert index_of(TEXTS, model=words()).search("green pritner").corrected == "green printer"


@pytest.mark.slow
def test_a_command_imports_the_embedder_that_it_is_told_to(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import salton\n"
        "def lengths(texts, role): return [[len(text), 9] for text in texts]\n"
        "embedder = salton.Embedder(lengths, name='lengths')\n"
    )
    (tmp_path / "notes.csv").write_text("id,text\na,fox\nb,a great blue whale\n")
    cli("index", "index", "notes.csv", "--embedder", "mine:embedder", cwd=tmp_path)
    search = "search", "index", "owl", "--mode", "dense", "--embedder"
    assert cli_json(*search, "mine:lengths", cwd=tmp_path)["hits"][0]["id"] == "a"
    assert "cannot import" in cli(*search, "mine:absent", cwd=tmp_path, status=1).stderr
