import datetime as dt

import numpy as np
import pytest
from langchain_core.documents import Document
from langchain_core.embeddings import DeterministicFakeEmbedding, Embeddings
from langchain_core.indexing import InMemoryRecordManager
from langchain_core.indexing import index as index_documents
from langchain_core.runnables import ConfigurableField
from langchain_tests.integration_tests import (
    RetrieversIntegrationTests,
    VectorStoreIntegrationTests,
)

import salton
from salton.integrations.langchain import SaltonRetriever, SaltonVectorStore

pytestmark = pytest.mark.anyio


class TestStandardStore(VectorStoreIntegrationTests):
    @pytest.fixture
    def vectorstore(self, index):
        return SaltonVectorStore(index, self.get_embeddings())


class TestStandardStoreWithTheBuiltInModel(VectorStoreIntegrationTests):
    @pytest.fixture(scope="class")
    @classmethod
    def shared(cls):
        with salton.create(threads=1) as index:
            yield SaltonVectorStore(index)

    @pytest.fixture
    def vectorstore(self, shared):
        shared.delete()
        return shared


class TestStandardRetriever(RetrieversIntegrationTests):
    retriever_constructor = SaltonRetriever
    retriever_query_example = "cannot sign in"

    @pytest.fixture(autouse=True)
    def keep_desk(self, desk):
        self.desk = desk

    @property
    def retriever_constructor_params(self):
        return {"index": self.desk}


class Compass(Embeddings):
    def embed_query(self, text):
        known = {"east": [1, 0], "also east": [1, 0.01], "north-east": [1, 1], "west": [-1, 0]}
        return known.get(text, [0, 1])

    def embed_documents(self, texts):
        return list(map(self.embed_query, texts))


class Service(Embeddings):
    """Says the same of itself whatever it runs, and never quite repeats a vector."""

    model = "default"
    _noise = np.random.default_rng(0)

    def __init__(self, weights="", query_prompt="", tuning=0.0):
        self._weights, self._query_prompt, self._tuning = weights, query_prompt, tuning

    def embed_query(self, text):
        return self.embed_documents([self._query_prompt + text])[0]

    def embed_documents(self, texts):
        embed = DeterministicFakeEmbedding(size=256).embed_documents
        base = np.array(embed([self._weights + text for text in texts]))
        tuned = base + self._tuning * np.array(embed(["tuned" + text for text in texts]))
        return (tuned + self._noise.normal(0, 0.01, base.shape)).tolist()


@pytest.fixture
def compass(index):
    names = ["east", "also east", "north-east", "west"]
    return SaltonVectorStore.from_texts(names, Compass(), ids=names, index=index)


def ids_of(documents):
    return [document.id for document in documents]


@pytest.mark.parametrize(
    "other",
    [
        Service(weights="other"),
        Service(query_prompt="query: "),
        Service(tuning=0.2),  # at a cosine of 0.98 to the original
        DeterministicFakeEmbedding(size=256),
    ],
)
def test_another_model_is_refused_and_the_same_one_is_not(index, other):
    SaltonVectorStore(index, Service()).add_texts(["a"], ids=["a"])
    stranger = SaltonVectorStore(index, other)
    with pytest.raises(salton.VectorSpaceError, match="Service default #"):
        stranger.add_texts(["b"])
    with pytest.raises(salton.VectorSpaceError):
        stranger.similarity_search("a")
    with salton.open(index.path) as reopened:
        again = SaltonVectorStore(reopened, Service())
        again.add_texts(["b"], ids=["b"])
        assert ids_of(again.similarity_search("b")) == ["b", "a"]


def test_a_models_name_stays_what_indexes_have_stored(compass):
    assert compass.index.space.model == "Compass #d8000028d80000d8280000000028d800"


def test_a_given_name_reaches_vectors_added_without_langchain(index, desk):
    index.add([{"id": "e", "text": "sunrise"}], salton.Vectors([[1, 0]], "compass"))
    assert ids_of(
        SaltonVectorStore(index, Compass(), model="compass").similarity_search("east")
    ) == ["e"]
    for store in (SaltonVectorStore(index, Compass()), SaltonVectorStore(desk, Compass())):
        with pytest.raises(salton.VectorSpaceError):
            store.similarity_search("east")


def test_a_model_with_no_vector_for_the_probe_must_be_named(index):
    class Counting(Compass):
        def embed_query(self, text):
            return [text.count("fox"), text.count("dog")]

    with pytest.raises(salton.VectorSpaceError, match="name it with model="):
        SaltonVectorStore(index, Counting()).add_texts(["fox"])


def test_metadata_round_trips(index):
    keys = ["id", "title", "text", "_id", "_file", "_line", "_untitled", "_none", "_location"]
    keys += ["metadata_id", "metadata_metadata_title", "metadata_other", 'a "b": c', ""]
    metadatas = [
        {key: f"value of {key}" for key in keys},
        dict.fromkeys(keys),
        {key: [key] for key in keys},
        {"title": 7, "day": dt.date(2024, 2, 29), "nested": {"a": [1, None]}, "empty": []},
        {"title": ""},
        {},
    ]
    store = SaltonVectorStore(index, Compass())
    ids = store.add_texts(["body"] * len(metadatas), metadatas)
    assert store.get_by_ids(ids) == [
        Document("body", id=id, metadata=metadata)
        for id, metadata in zip(ids, metadatas, strict=True)
    ]
    assert ids_of(store.similarity_search("value", mode="bm25")) == ids[:1]  # by its title


def test_filters_choose_hits_and_deletions(index):
    store = SaltonVectorStore(index, Compass())
    metadatas = [{"id": 1, "title": "A", "by": "x"}, {"id": 2, "by": "y"}, {"id": 3, "by": None}]
    store.add_texts(["east", "north-east", "west"], metadatas, ids=["a", "b", "c"])
    for options, expected in [
        ({"filter": {"id": [2, 3]}}, ["b", "c"]),
        ({"filter": {"id": [1, 2], "by": "y"}}, ["b"]),
        ({"filter": {"title": "A"}}, ["a"]),
        ({"filter": {"by": None}}, ["c"]),
        ({"filter": None, "where": "metadata_id < 3"}, ["a", "b"]),
    ]:
        assert ids_of(store.similarity_search("east", **options)) == expected
    with pytest.raises(salton.InputError, match="use where="):
        store.similarity_search("east", filter={"id": {"$gt": 1}})
    with pytest.raises(salton.InputError, match="either ids or where"):
        store.delete(filter={})
    store.delete([])
    store.delete(filter={"by": "x"})
    assert ids_of(store.get_by_ids(["a", "b", "c", "b"])) == ["b", "c"]


def test_lists_of_unequal_length_add_nothing(compass):
    with pytest.raises(salton.InputError, match="2 texts came with 1 ids"):
        compass.add_texts(["a", "b"], ids=["a"])
    assert (compass.add_texts([]), len(compass.index)) == ([], 4)


async def test_relevance_runs_from_0_for_unlike_to_1_for_alike(compass):
    cosines = [1, 1, 0.5**0.5, -1]
    assert [s for _, s in compass.similarity_search_with_score("east")] == pytest.approx(
        cosines, abs=1e-4
    )
    scored = await compass.asimilarity_search_with_relevance_scores("east")
    assert [s for _, s in scored] == pytest.approx([*cosines[:3], 0], abs=1e-4)
    retriever = compass.as_retriever(
        search_type="similarity_score_threshold", search_kwargs={"score_threshold": 0.9}
    )
    assert ids_of(retriever.invoke("east")) == ["east", "also east"]
    with pytest.raises(salton.InputError, match="the BM25 does not"):
        compass.similarity_search_with_relevance_scores("east", mode="bm25")


def test_marginal_relevance_passes_over_a_near_copy(compass):
    near = ids_of(compass.similarity_search_by_vector([1, 0], k=2))
    assert near == ["east", "also east"]
    assert ids_of(compass.max_marginal_relevance_search("east", k=2, lambda_mult=1)) == near
    assert ids_of(compass.max_marginal_relevance_search("east", k=2)) == ["east", "north-east"]
    far = compass.max_marginal_relevance_search_by_vector([1, 0], k=2, lambda_mult=0.1)
    assert ids_of(far) == ["east", "west"]


def test_langchains_indexing_keeps_a_store_level():
    store, records = SaltonVectorStore.from_documents([], Compass()), InMemoryRecordManager("r")
    for texts in (["east", "west"], ["west"]):
        index_documents(map(Document, texts), records, store, cleanup="full", key_encoder="sha256")
    assert [document.page_content for document in store.similarity_search("east")] == ["west"]


async def test_the_retriever_gives_saltons_ranking_with_locations(desk):
    expected = desk.search("magenta", k=4)
    found = SaltonRetriever(index=desk).invoke("magenta")
    assert [(d.id, d.metadata["_score"]) for d in found] == [(h.id, h.score) for h in expected]
    assert found[0].metadata["_score_name"] == "fused score"
    for first in (found[0], SaltonVectorStore(desk).similarity_search("magenta")[0]):
        assert first.metadata["source"] == str(desk.path.parent / "manual.md")
        assert first.metadata["_location"]["line"] == 9

    retriever = SaltonRetriever(index=desk, search_kwargs={"mode": "bm25"})
    found = await retriever.ainvoke("idle", where="opened >= '2025-02-01'")
    assert ids_of(found) == ["T-102"]
    configurable = retriever.configurable_fields(k=ConfigurableField("k"))
    assert len(configurable.invoke("idle", {"configurable": {"k": 1}})) == 1
    with pytest.raises(ValueError, match="mode"):
        SaltonRetriever(index=desk, mode="bm25")


def test_the_retriever_takes_embeddings(compass):
    found = SaltonRetriever(index=compass.index, embedding=Compass()).invoke("west", k=1)
    assert (found[0].id, found[0].metadata["_score_name"]) == ("west", "fused score")


def test_the_retriever_abstains(calibrated):
    retriever = SaltonRetriever(index=calibrated, search_kwargs={"abstain": True})
    assert retriever.invoke("apple3 zebra yak") == []
    (found,) = retriever.invoke("apple3 pear3 plum3")
    assert found.metadata["_probability"] == calibrated.search("apple3 pear3 plum3")[0].probability


def test_a_budget_gives_passages_whose_neighbours_keep_to_the_scope(desk):
    retriever = SaltonRetriever(index=desk, search_kwargs={"characters": 100})
    (found,) = retriever.invoke("magenta toner")
    assert found.page_content == desk.context("magenta toner", characters=100).passages[0].text
    assert [own.metadata["title"] for own in retriever.around(found)] == ["Manual", "Cartridges"]
    scoped = SaltonRetriever(index=desk, search_kwargs={"scope": "title != 'Manual'"})
    assert len(scoped.around(scoped.invoke("magenta toner")[0])) == 1
