import numpy as np
import pytest
from helpers import index_of, own, scores_of

import salton
from salton.analysis.identifiers import identifiers_in
from salton.types.space import DEFAULT_MODEL, DEFAULT_RERANKER

QUERY = "how many people live in Berlin?"
TEXTS = [
    "How many people visit Berlin? Many people live for Berlin museums.",
    "Berlin had a population of 3,520,031 registered inhabitants.",
    "People live in New York City, which is famous for its museums.",
]


def test_reranking_puts_the_answer_first():
    index = index_of(TEXTS)
    assert index.search(QUERY).ids[0] == "0"
    found = index.search(QUERY, rerank=True)
    assert found.ids == ["1", "0", "2"]
    assert (found.score_name, found.to_dict()["score_range"]) == ("reranked score", [None] * 2)
    assert index.search(QUERY, rerank=True, k=1) == found[:1]
    assert index.search(QUERY, rerank=True, offset=1) == found[1:]
    assert index.search_many([QUERY, ""], rerank=True) == [found, []]
    assert index.search(QUERY, rerank=True, depth=1).ids == ["0"]
    assert "before reranking: rank 3" in index.explain(QUERY, "1", rerank=True).parts[0].detail


def logits_of(index):
    (found,) = index._searcher().search([QUERY], None, {"rerank": True}, with_evidence=True)
    return dict(zip(found.ids, found.evidence["cross-encoder"], strict=True))


def test_reranking_has_one_depth_and_the_rest_follow():
    texts = [f"{TEXTS[n % 3]} {'More words. ' * (n // 3)}" for n in range(45)]
    index = index_of(texts)
    before, found = index.search(QUERY, k=45), index.search(QUERY, rerank=True, k=45, explain=True)
    assert (set(found.ids[:30]), found.ids[30:]) == (set(before.ids[:30]), before.ids[30:])
    assert found.ids != before.ids
    assert found.scores == sorted(found.scores, reverse=True)
    assert index.search(QUERY, rerank=True) == found[:10]
    assert index.search(QUERY, rerank=True, offset=28, k=5) == found[28:33]
    for hit in found:
        assert sum(part.value for part in hit.explanation.parts) == pytest.approx(hit.score)


def test_reranking_keeps_a_quoted_phrase_first():
    found = index_of(TEXTS).search(f'{QUERY} "famous for"', rerank=True)
    assert found.ids[0] == "2"
    assert index_of(TEXTS).search(f"{QUERY} famous for", rerank=True).ids[0] != "2"


def test_the_reranker_steps_back_in_a_language_that_it_does_not_know():
    index = index_of(["Берлин населяют три миллиона человек", "Berlin has three million people"])

    def weight(query, id):
        return float(index.explain(query, id, rerank=True).parts[1].detail.split("× ")[1])

    assert weight("сколько человек населяют Берлин", "0") < weight(QUERY, "1") / 3


@pytest.mark.slow
def test_logits_match_sentence_transformers():
    peer = pytest.importorskip("sentence_transformers").CrossEncoder(DEFAULT_RERANKER)
    from huggingface_hub import snapshot_download

    expected = dict(zip("012", peer.predict([(QUERY, text) for text in TEXTS]), strict=True))
    assert logits_of(index_of(TEXTS)) == pytest.approx(expected, abs=0.5)
    folder = snapshot_download(DEFAULT_RERANKER, allow_patterns="*.json")  # so it runs in float32
    assert logits_of(index_of(TEXTS, reranker=folder)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.slow
def test_a_roberta_reranker_matches_too(tmp_path):
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    from huggingface_hub import snapshot_download

    words = snapshot_download(DEFAULT_RERANKER, allow_patterns=["*.json", "*.txt"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(words)
    shape = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 2, "num_labels": 1}
    config = transformers.RobertaConfig(
        vocab_size=len(tokenizer),
        intermediate_size=8,
        initializer_range=0.5,
        pad_token_id=0,
        **shape,
    )
    torch.manual_seed(0)
    model = transformers.RobertaForSequenceClassification(config).eval()
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    logits = [model(**tokenizer(QUERY, t, return_tensors="pt")).logits.item() for t in TEXTS]
    found = logits_of(index_of(TEXTS, reranker=tmp_path))
    assert found == pytest.approx(dict(zip("012", logits, strict=True)), abs=1e-4)


@pytest.mark.parametrize("model", [None, DEFAULT_MODEL])
def test_the_reranker_reads_the_best_passage_of_a_long_document(model):
    long = "The committee met again and put off its decision. " * 150 + TEXTS[1]
    found = index_of([long, TEXTS[2]], model=model).search(QUERY, rerank=True)
    assert found.ids == ["0", "1"]
    assert TEXTS[1] in long[slice(*found[0].passage)]
    assert found[0].passage.start > 4000


def test_what_cannot_be_reranked_is_named():
    with pytest.raises(salton.ModelError, match="not a BERT or RoBERTa cross-encoder"):
        index_of(TEXTS, reranker=DEFAULT_MODEL).search(QUERY, rerank=True)
    assert index_of(TEXTS).search(f"{QUERY} " * 200, rerank=True).query_truncated


def with_vectors(texts, vectors):
    index = salton.create(None, model=None)
    index.add([{"id": str(n), "text": text} for n, text in enumerate(texts)], own(vectors))
    return index


def test_reciprocal_rank_fusion():
    index = with_vectors(["cat", "cat dog", "eel"], [[0, 1], [1, 1], [1, 0]])
    found = index.search("cat", vector=own([1, 0]), fusion="rrf")
    assert scores_of(found) == pytest.approx({"0": 1 / 61 + 1 / 63, "1": 2 / 62, "2": 1 / 61})


def test_diversity_passes_over_a_copy():
    index = with_vectors(["cat dog", "cat dog", "cat eel ant"], [[1, 0.1], [1, 0.1], [0.5, -1]])
    for search in ({"query": "cat"}, {"vector": own([1, 0])}):
        assert index.search(**search).ids == ["0", "1", "2"]
        found = index.search(**search, diversity=0.8)
        assert found.ids == ["0", "2", "1"]
        assert (found.scores[0], found.scores[2]) == pytest.approx((0.2, -0.6))
        assert index.search(**search, diversity=0.8, k=2) == found[:2]


@pytest.mark.parametrize(
    "query", ["ERR_CONN_RESET", "what is ERR_CONN_RESET?", "E4012", "os.path.join", "getUserById"]
)
def test_an_exact_identifier_comes_first_whatever_the_vectors_say(query):
    rng = np.random.default_rng(0)
    near = ["err conn reset, conn reset err", "os path join path", "get user by id", "E4013"] * 60
    exact = "A long note. " * 30 + "ERR_CONN_RESET E4012 os.path.join getUserById"
    vectors = [*(np.array([1, 0, 0]) + rng.normal(0, 0.3, (240, 3))), [-1, 0, 0]]
    index = with_vectors([*near, exact], vectors)
    assert index.search(query, vector=own([1, 0, 0])).ids[0] == "240"


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("covid-19", ["covid-19"]),
        ("C++", ["C++"]),
        ("is std::vector slow", ["std::vector"]),
        ("错误ERR_CONN_RESET是什么", ["ERR_CONN_RESET"]),
        ("high-speed flow for covid-19, e.g. at 2.5 m", []),
        ("BSkyB的标清广播兼容什么？", []),
        ("printer", []),
    ],
)
def test_what_counts_as_an_identifier(query, names):
    assert identifiers_in(query) == names
