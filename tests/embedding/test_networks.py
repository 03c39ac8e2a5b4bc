"""ModernBERT, a model's own export and static embeddings, none of which needs PyTorch."""

import json
import shutil
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
from helpers import ROOT, index_of
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import save_file
from test_embedding import TEXTS, assert_matches_reference, model_folder, reference, runner_of
from tokenizers import Tokenizer

import salton
from salton.analysis.passages import Splitter
from salton.embedding import files
from salton.types.space import DEFAULT_MODEL

MODERN = "ibm-granite/granite-embedding-small-english-r2"
EXPORTED = "Xenova/all-MiniLM-L6-v2"
PROSE = (ROOT / "docs" / "architecture.md").read_text("utf-8")


@pytest.fixture
def without_pytorch(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)


@pytest.mark.slow
def test_modernbert_matches_sentence_transformers():
    texts = [*TEXTS, " def f(x):\n\treturn x\n", *(PROSE[:n] for n in (300, 900, 5000))]
    exact = assert_matches_reference(MODERN, texts=texts)
    assert (exact.embed(texts) * salton.create(model=MODERN).embed(texts)).sum(1).min() > 0.998


@pytest.mark.parametrize(
    ("pooling", "changes"),
    [
        ("cls", {"num_hidden_layers": 3}),
        ("cls", {"num_hidden_layers": 4}),
        ("mean", {"attention_bias": True, "mlp_bias": True, "norm_bias": True}),
    ],
)
def test_modernberts_of_other_shapes(tmp_path, pooling, changes):
    """Small networks with random weights, on lengths around their window and their blocks."""
    tokenizer = reference(model_folder(DEFAULT_MODEL)).tokenizer
    import torch
    import transformers
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

    transformers.set_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 2}
    config = transformers.ModernBertConfig(
        **sizes | {"num_hidden_layers": 2} | changes, local_attention=16, global_rope_theta=500.0
    )
    model = transformers.ModernBertForMaskedLM(config)
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    model.save_pretrained(tmp_path / "raw")
    tokenizer.model_input_names = ["input_ids", "attention_mask"]
    tokenizer.save_pretrained(tmp_path / "raw")
    modules = [Transformer(str(tmp_path / "raw"), max_seq_length=512), Pooling(32, pooling)]
    SentenceTransformer(modules=modules).save(str(tmp_path / "model"))
    shutil.copy(tmp_path / "raw" / files.WEIGHTS, tmp_path / "model")  # This one has the head.
    words = ["cat", "dog", "red", "sun", "tax"]
    chance = np.random.default_rng(0)
    texts = [" ".join(chance.choice(words, n)) for n in (1, 7, 8, 16, 189, 190, 191, 500)]
    index = assert_matches_reference(tmp_path / "model", texts=texts)
    assert runner_of(index) == "ModernBertLayers"
    rough = salton.create(model=tmp_path / "model", precision="int8").embed(texts)
    assert (rough * index.embed(texts)).sum(1).min() > 0.99


def test_modernbert_by_default(without_pytorch):
    texts = {"sum": "def total(numbers):\n    return sum(numbers)", "cat": "A cat sat on the mat."}
    index = index_of(texts, model=MODERN)
    space = index.space
    assert (space.precision, space.max_tokens, space.passage_tokens) == ("int8", 8192, 512)
    assert index.search("add up a list", mode="dense").ids == ["sum", "cat"]
    knows = index._models.model(space).knows
    assert (knows("kitchen"), knows("kitchne")) == (True, False)


@pytest.mark.slow
def test_an_index_that_pytorch_embedded_is_searched_without_it(monkeypatch):
    index, texts = salton.create(model=MODERN), ["A cat sat.", "Tax law is hard."]
    earlier = replace(index.space, precision="float32", passage_tokens=8192, passage_overlap=1024)
    with index._directory.writing() as transaction:
        transaction.snapshot = replace(transaction.snapshot, space=earlier)
    rows = [{"id": text, "text": text} for text in texts]
    index.add(rows, salton.Vectors(reference(MODERN).encode(texts), MODERN))
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    hit = salton.open(index.path).search(texts[1], mode="dense")[0]
    assert (hit.id, hit.score) == (texts[1], pytest.approx(1, abs=2e-3))
    index.reembed(MODERN, query_prompt="find: ")
    assert index.space == replace(earlier, query_prompt="find: ")


SPACED = st.lists(st.sampled_from(["word", " ", "\n", "\n" * 70, "\t \t" * 40, "東京", "😀", ". "]))


@pytest.fixture(scope="module", params=["byte-level", "estimate"])
def splitter(request):
    is_real = request.param == "byte-level"
    return Splitter(files.read_tokenizer(files.locate(MODERN, None)[2]) if is_real else None)


@settings(max_examples=200)
@given(SPACED.map("".join), st.integers(16, 32), st.integers(0, 8))
def test_white_space_tokens_make_no_blank_passage(splitter, text, size, overlap):
    unread = list(text)
    for start, end, embedded in splitter.passages("", text, "", size, overlap):
        assert embedded == embedded.strip() != ""
        assert splitter.count(embedded) <= size
        unread[start:end] = " " * (end - start)
    assert not "".join(unread).strip()


def test_a_hub_model_that_has_only_an_export(without_pytorch):
    index = salton.create(model=EXPORTED)
    expected = salton.create(precision="float32").embed(TEXTS)
    np.testing.assert_allclose(index.embed(TEXTS), expected, atol=1e-4)
    with pytest.raises(salton.InputError, match="int8 is for"):
        salton.create(model=EXPORTED, precision="int8")


def exported_folder(folder, table, inputs=("input_ids",), output="last_hidden_state"):
    """A model of an unknown architecture, whose export looks each token up in a table."""
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    shutil.copyfile(model_folder(DEFAULT_MODEL) / "tokenizer.json", folder / "tokenizer.json")
    (folder / "config.json").write_text('{"model_type": "lookup"}')
    make, kinds = onnx.helper, onnx.TensorProto
    graph = make.make_graph(
        [make.make_node("Gather", ["table", "input_ids"], [output])],
        "lookup",
        [make.make_tensor_value_info(name, kinds.INT32, [1, "tokens"]) for name in inputs],
        [make.make_tensor_value_info(output, kinds.FLOAT, None)],
        [onnx.numpy_helper.from_array(table, "table")],
    )
    model = make.make_model(graph, ir_version=9, opset_imports=[make.make_opsetid("", 18)])
    (folder / "onnx" / "model.onnx_data").unlink(missing_ok=True)
    path = folder / "onnx" / "model.onnx"
    onnx.save(model, path, save_as_external_data=True, location="model.onnx_data")
    return folder


@pytest.fixture(scope="module")
def table():
    return np.random.default_rng(0).normal(size=(30522, 8)).astype(np.float32)


def assert_is_mean(vector, rows):
    np.testing.assert_allclose(vector, rows.sum(0) / np.linalg.norm(rows.sum(0)), atol=1e-5)


def test_an_export_of_another_architecture(tmp_path, table, without_pytorch):
    index = salton.create(model=exported_folder(tmp_path / "model", table))
    assert_is_mean(index.embed(["cat"])[0], table[[101, 4937, 102]])
    first = salton.create(model=exported_folder(tmp_path / "bge-small-ONNX", table))
    assert_is_mean(first.embed(["cat"])[0], table[[101]])
    exported_folder(tmp_path / "model", -table)
    with pytest.raises(salton.ModelError, match="has changed"):
        salton.open(index.path).embed(["cat"])


@pytest.mark.parametrize(
    ("fault", "message"),
    [({"inputs": ("input_ids", "past")}, "needs 'past'"), ({"output": "logits"}, "gives 'logits'")],
)
def test_an_export_for_another_task_is_refused(tmp_path, table, without_pytorch, fault, message):
    with pytest.raises(salton.ModelError, match=f"{message}.*sentence-transformers"):
        salton.create(model=exported_folder(tmp_path, table, **fault))


def test_an_export_that_an_index_did_not_record_is_not_run(tmp_path, table):
    folder = exported_folder(tmp_path / "model", table)
    (folder / "onnx").rename(tmp_path / "aside")
    name, revision, _ = files.locate(str(folder), None)
    (tmp_path / "aside").rename(folder / "onnx")
    assert files.has_revision(name, revision)
    assert files.fetch_export(name, revision) is None


@pytest.mark.parametrize("subfolder", ["", "0_StaticEmbedding"])
def test_static_embeddings_of_sentence_transformers(tmp_path, table, subfolder):
    pytest.importorskip("sentence_transformers", reason="needs PyTorch")
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding

    module = StaticEmbedding(files.read_tokenizer(model_folder(DEFAULT_MODEL)), table)
    SentenceTransformer(modules=[module], prompts={"query": "find "}).save(str(tmp_path))
    (listed,) = json.loads((tmp_path / "modules.json").read_text())
    (tmp_path / subfolder).mkdir(exist_ok=True)
    for name in files.WEIGHTS, "tokenizer.json":
        (tmp_path / listed["path"] / name).rename(tmp_path / subfolder / name)
    (tmp_path / "modules.json").write_text(json.dumps([listed | {"path": subfolder}]))
    index = assert_matches_reference(tmp_path, texts=[*TEXTS, PROSE])
    assert runner_of(index) == "StaticEmbeddings"


def test_static_embeddings_of_model2vec(tmp_path, table, without_pytorch):
    shutil.copyfile(model_folder(DEFAULT_MODEL) / "tokenizer.json", tmp_path / "tokenizer.json")
    (tmp_path / "config.json").write_text('{"model_type": "model2vec"}')
    shared, mapping = table[:100].astype(np.float16), np.arange(len(table)) % 100
    arrays = {"embeddings": shared, "mapping": mapping, "weights": np.abs(table[:, 0])}
    save_file(arrays, tmp_path / files.WEIGHTS)
    index = index_of({"known": "cat 🦩 dog", "unknown": "🦩"}, model=tmp_path)
    ids = Tokenizer.from_file(str(tmp_path / "tokenizer.json")).get_vocab()
    known = [ids["cat"], ids["dog"]]
    rows = shared[mapping[known]] * arrays["weights"][known, None]
    assert_is_mean(index.embed(["cat 🦩 dog"])[0], rows)
    assert index.search("dog cat", mode="dense").ids == ["known", "unknown"]
