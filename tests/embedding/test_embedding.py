import json
import shutil
import socket

import numpy as np
import pytest
from helpers import index_of, scores_of
from hypothesis import given, settings
from hypothesis import strategies as st

import salton
from salton.embedding import files
from salton.types.space import DEFAULT_MODEL

E5 = "intfloat/e5-small-v2"
TEXTS = ["A cat sat.", "Übergrößen, 東京 and C++!", "solar panels turn light into power " * 12]


@pytest.fixture(scope="module")
def default():
    return salton.create()


def model_folder(name):
    name, revision, _ = files.locate(name, None)
    return files.fetch(name, revision, [*files.SETTINGS, files.WEIGHTS, "README.md"])


def reference(name):
    transformers = pytest.importorskip("sentence_transformers", reason="needs PyTorch")
    return transformers.SentenceTransformer(
        str(name), device="cpu", model_kwargs={"dtype": "float32"}
    )


def runner_of(index):
    encoder = index._models.model(index.space).encoder
    return type(getattr(encoder, "layers", encoder)).__name__


def assert_matches_reference(model, prompts=(None, None), texts=TEXTS):
    peer, index = reference(model), salton.create(model=model, precision="float32")
    encoders = {"query": peer.encode_query, "document": peer.encode_document}
    for (role, encode), prompt in zip(encoders.items(), prompts, strict=True):
        expected = encode(texts, prompt=prompt, normalize_embeddings=True)
        np.testing.assert_allclose(index.embed(texts, role), expected, atol=1e-4)
    return index


@pytest.mark.slow
def test_float32_matches_sentence_transformers():
    assert_matches_reference(model_folder(DEFAULT_MODEL))


@pytest.mark.slow
def test_e5_gets_the_prefixes_that_its_files_leave_out(tmp_path):
    space = salton.create(model=E5).space
    assert (space.query_prompt, space.document_prompt) == ("query: ", "passage: ")
    renamed = shutil.copytree(model_folder(E5), tmp_path / "renamed")
    assert_matches_reference(renamed, ("query: ", "passage: "))


@pytest.mark.parametrize(
    ("family", "pooling"),
    [
        ("Bert", "cls"),
        ("Bert", "max"),
        ("Roberta", "mean"),
        ("DistilBert", "mean"),
        ("MPNet", "mean"),
        ("Bert", "lasttoken"),
    ],
)
def test_other_architectures_poolings_and_declared_prompts(tmp_path, family, pooling):
    """Small networks with random weights, saved by sentence-transformers itself."""
    tokenizer = reference(model_folder(DEFAULT_MODEL)).tokenizer
    import transformers
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

    transformers.set_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
    config = getattr(transformers, f"{family}Config")(
        **sizes, vocab_size=30522, initializer_range=0.2
    )
    transformers.AutoModel.from_config(config).save_pretrained(tmp_path / "raw")
    tokenizer.save_pretrained(tmp_path / "raw")
    modules = [Transformer(str(tmp_path / "raw"), max_seq_length=128), Pooling(32, pooling)]
    prompts = {"query": "find: ", "document": "text: "}
    SentenceTransformer(modules=modules, prompts=prompts).save(str(tmp_path / "model"))
    index = assert_matches_reference(tmp_path / "model")
    assert (index.space.pooling, index.space.max_tokens) == (pooling, 128)
    expected = "TorchModel" if family == "MPNet" or pooling == "lasttoken" else "BertLayers"
    assert runner_of(index) == expected


def test_the_default_is_int8_with_no_prompts(default):
    space = default.space
    assert (space.precision, space.query_prompt, space.document_prompt) == ("int8", "", "")
    assert (space.dimensions, space.pooling, space.max_tokens) == (384, "mean", 256)
    vectors = default.embed(TEXTS)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-6)
    assert (vectors * salton.create(precision="float32").embed(TEXTS)).sum(axis=1).min() > 0.98


def test_a_vector_does_not_depend_on_its_batch(default):
    alone = np.vstack([default.embed([text]) for text in TEXTS])
    assert (default.embed(TEXTS[::-1])[::-1] == alone).all()


def test_a_cached_model_needs_no_network(default, monkeypatch):
    expected, attempts = default.embed(TEXTS), []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: attempts.append(address))
    monkeypatch.setattr(socket.socket, "connect", lambda *address: attempts.append(address))
    assert (salton.create().embed(TEXTS) == expected).all()
    assert not attempts


def test_reopening_loads_the_recorded_revision(default, tmp_path, monkeypatch):
    from huggingface_hub import constants

    expected, cached = default.embed(TEXTS), model_folder(DEFAULT_MODEL).parents[1]
    copy = shutil.copytree(cached, tmp_path / cached.name)
    (copy / "refs" / "main").write_text("0" * 40)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert (salton.open(default.path).embed(TEXTS) == expected).all()
    with pytest.raises(salton.ModelError, match="cannot download"):
        salton.create()


def test_a_changed_folder_is_refused(tmp_path):
    folder = shutil.copytree(model_folder(DEFAULT_MODEL), tmp_path / "model")
    index = index_of(["a cat"], model=folder)
    (folder / "1_Pooling" / "config.json").write_text(json.dumps({"pooling_mode": "cls"}))
    with pytest.raises(salton.ModelError, match="has changed"):
        salton.open(index.path).search("cat")


def test_another_models_vectors_are_refused_at_equal_dimensions(default):
    foreign = salton.Vectors(np.ones(384), E5)
    for attempt in (
        lambda: default.add([{"id": "a"}], foreign),
        lambda: default.search(vector=foreign),
        lambda: default.search_many(["x"], vectors=foreign),
    ):
        with pytest.raises(salton.VectorSpaceError, match=f"{E5}.*{DEFAULT_MODEL}"):
            attempt()


def test_a_document_without_text_has_no_vector():
    index = index_of({"a": "", "b": " \n\ufeff", "c": "cat"}, model=DEFAULT_MODEL)
    index.add([{"id": "d", "title": "dog"}])
    index.add([{"id": "e", "text": None}])
    index.compact()
    assert len(index) == 5
    assert index.search("cat", mode="dense").ids == index.search("cat").ids == ["c", "d"]
    with pytest.raises(salton.InputError, match="nothing to embed"):
        index.embed(["cat", ""])


def test_a_long_document_scores_as_its_best_passage():
    filler = "The committee reviewed the 𝒷udget for item number seven. " * 150
    answer = "Octopuses have three hearts and blue blood."
    texts = {"long": f"{filler}\n\n{answer}", "short": "Whales are mammals."}
    index = index_of(
        texts, model=DEFAULT_MODEL, passage_tokens=64, passage_overlap=0, quantize=False
    )
    query = "how many hearts does an octopus have"
    hit = index.search(query, mode="dense")[0]
    assert hit.id == "long"
    assert hit.text[hit.passage.start : hit.passage.end].endswith(answer)
    passages = [text for _, _, text in index._models.model(index.space).passages("", hit.text)]
    assert all(text.endswith(".") for text in passages)
    cosines = index.embed(passages) @ index.embed([query], "query")[0]
    assert hit.score == pytest.approx(cosines.max(), abs=1e-6)
    assert passages[cosines.argmax()] == hit.text[slice(*hit.passage)]


PIECES = [
    "word ",
    "unbelievably ",
    ". ",
    "\n\n",
    "東京。",
    "x" * 150,
    "a-b,",
    "é\u0301",
    "\0",
    "😀",
    "  ",
]
LONG_TEXTS = st.lists(st.sampled_from(PIECES), max_size=120).map("".join)


@settings(max_examples=200)
@given(LONG_TEXTS, LONG_TEXTS, st.integers(16, 48), st.integers(0, 8))
def test_passages_fit_and_leave_nothing_out(default, title, text, size, overlap):
    splitter = default._models.model(default.space).splitter
    passages = splitter.passages(title, text, "passage: ", size, overlap)
    unread = list(text)
    for start, end, embedded in passages:
        assert splitter.count(f"passage: {embedded}") <= size
        assert embedded.endswith(text[start:end])
        unread[start:end] = " " * (end - start)
    assert splitter.count("".join(unread)) == splitter.count("")
    assert set(title.strip()) - set(" \n\0") <= set("".join(p[2] for p in passages))


def test_cuts_are_reported():
    index = index_of(["a cat"], model=DEFAULT_MODEL)
    fits, cut = index.search_many(["cat " * 254, "cat " * 255])
    assert (fits.query_truncated, fits.notes) == (False, ())
    assert cut.query_truncated
    assert "256 tokens" in cut.notes[0]
    with pytest.warns(salton.TruncationWarning, match="texts at 1 were cut"):
        vectors = index.embed(["cat " * 254, "cat " * 9000])
    assert (vectors[0] == vectors[1]).all()


def test_unchanged_text_is_never_embedded_twice(embedded_texts):
    index = index_of({"a": "cat", "b": "cat", "c": "dog"}, model=DEFAULT_MODEL)
    before = scores_of(index.search("pet", mode="dense"))
    index.add([{"id": "a", "text": "cat", "year": 1}, {"id": "d", "text": "dog"}])
    with index.batch():
        index.delete(["a", "b"])
        index.add([{"id": "a", "text": "cat"}, {"id": "e", "text": "fish"}])
    index.compact()
    assert sorted(embedded_texts) == ["cat", "dog", "fish"]
    assert scores_of(index.search("pet", mode="dense"))["a"] == before["a"]


def test_reembed_serves_the_old_model_until_it_is_done():
    texts = ["a cat", "a dog", "tax law"]
    index = index_of(texts, model=DEFAULT_MODEL)
    before, meanwhile = index.search("pet"), []
    index.reembed(E5, progress=lambda *_: meanwhile.append(index.search("pet")))
    assert meanwhile == [before]
    assert index.search("pet") == index_of(texts, model=E5).search("pet") != before
    index.reembed(None)
    assert (index.space, index.search("cat").mode) == (None, "bm25")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "./no/such/folder"}, "neither a folder nor a name"),
        ({"passage_tokens": 257}, "reads only 256"),
        ({"passage_overlap": 200}, "half a passage"),
        ({"precision": "int4"}, "unknown precision"),
        ({"model": None, "passage_tokens": 64}, "settings of a model"),
        ({"device": "cuda:99"}, "cuda:99"),
    ],
)
def test_bad_settings_create_nothing(tmp_path, options, message):
    with pytest.raises(salton.SaltonError, match=message):
        salton.create(tmp_path / "new", **options)
    assert not (tmp_path / "new").exists()


def test_reembedding_with_the_same_model_keeps_the_other_settings():
    index = salton.create(None, passage_tokens=64, query_prompt="find: ")
    index.reembed(precision="float32")
    space = index.space
    assert (space.precision, space.passage_tokens, space.query_prompt) == ("float32", 64, "find: ")
