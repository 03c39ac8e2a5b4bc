import pytest
from llama_index.core.embeddings import MockEmbedding
from llama_index.core.llms import MockLLM
from llama_index.core.retrievers import QueryFusionRetriever
from llama_index.core.schema import MetadataMode

import salton
from salton.integrations.llamaindex import SaltonRetriever


@pytest.mark.anyio
async def test_nodes_are_saltons_hits_with_their_locations(desk):
    retriever, expected = SaltonRetriever(desk, k=3), desk.search("magenta", k=3)
    nodes = retriever.retrieve("magenta")
    assert [(n.node_id, n.score, n.text) for n in nodes] == [
        (hit.id, hit.score, hit.text) for hit in expected
    ]
    assert await retriever.aretrieve("magenta") == nodes
    assert nodes[0].metadata["_location"]["headings"] == ["Manual", "Cartridges"]
    prompt = nodes[0].node.get_content(MetadataMode.LLM)
    assert f"source: {desk.path.parent / 'manual.md'}" in prompt
    assert "_location" not in prompt


def test_options_are_checked_at_once_and_applied(desk):
    with pytest.raises(salton.InputError, match="unknown option 'similarity_top_k'"):
        SaltonRetriever(desk, similarity_top_k=3)
    (node,) = SaltonRetriever(desk, mode="bm25", where="opened >= '2025-02-01'").retrieve("idle")
    assert (node.node_id, node.metadata["team"]) == ("T-102", "network")


def test_fusion_knows_a_document_from_two_retrievers(desk):
    retrievers = [SaltonRetriever(desk, mode=mode, k=1) for mode in ("bm25", "dense")]
    fusion = QueryFusionRetriever(retrievers, llm=MockLLM(), num_queries=1, use_async=False)
    found = fusion.retrieve("magenta toner")
    assert [node.node_id for node in found] == desk.search("magenta toner", k=1).ids


def test_an_embedding_model_must_be_that_of_the_index(index):
    ours, other = (MockEmbedding(2, model_name=name) for name in ("ours", "other"))
    assert SaltonRetriever(index, embed_model=ours).retrieve("fox") == []
    rows = [{"id": "far", "text": "fox"}, {"id": "near", "text": "dog"}]
    index.add(rows, salton.Vectors([[1, -1], [1, 1]], "ours"))
    for mode, expected in (("dense", ["near", "far"]), ("bm25", ["far"])):
        nodes = SaltonRetriever(index, embed_model=ours, mode=mode).retrieve("fox")
        assert [node.node_id for node in nodes] == expected
    with pytest.raises(salton.VectorSpaceError):
        SaltonRetriever(index, embed_model=other).retrieve("fox")


def test_a_budget_gives_passages_whose_neighbours_can_be_read(desk):
    retriever = SaltonRetriever(desk, characters=100)
    (node,) = retriever.retrieve("magenta toner")
    assert (
        node.text.endswith("Shake the magenta toner.") and node.metadata["_location"]["line"] == 5
    )
    assert [own.metadata["title"] for own in retriever.around(node)] == ["Manual", "Cartridges"]
