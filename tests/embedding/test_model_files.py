"""A model is run as its files say, or refused."""

import json
import shutil
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from helpers import cli
from test_embedding import TEXTS, assert_matches_reference, model_folder, reference

import salton
from salton.embedding.model_config import read_model_config
from salton.types.space import DEFAULT_MODEL

FROM_TRANSFORMERS = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]


@pytest.fixture
def partly_cached(tmp_path, monkeypatch):
    """A cache with only some of the default model's files, as another library leaves it."""
    from huggingface_hub import constants

    def cache(names):
        whole = model_folder(DEFAULT_MODEL)
        home = tmp_path / whole.parents[1].name
        shutil.copytree(whole.parents[1] / "refs", home / "refs")
        (home / "snapshots" / whole.name).mkdir(parents=True)
        for name in names:
            (home / "snapshots" / whole.name / name).symlink_to((whole / name).resolve())
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))

    return cache


@pytest.mark.parametrize("names", [FROM_TRANSFORMERS, ["config.json", "model.safetensors"]])
def test_a_partly_cached_model_is_completed(partly_cached, names):
    whole = salton.create()
    partly_cached(names)
    index = salton.create()
    assert index.space == whole.space
    assert index.embed(TEXTS).shape == (3, 384)


def test_a_partly_cached_model_is_refused_offline(partly_cached, monkeypatch):
    from huggingface_hub import constants

    partly_cached(FROM_TRANSFORMERS)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(salton.ModelError, match=r"only partly cached, without 'modules\.json'"):
        salton.create()


def test_files_that_disagree_with_the_index_are_refused_until_it_is_reembedded(embedded_texts):
    index = salton.create()
    index.add([{"id": "a", "text": "cat"}])
    right = index.space
    with index._directory.writing() as transaction:
        wrong = replace(
            right, pooling="cls", max_tokens=512, passage_tokens=512, passage_overlap=64
        )
        transaction.snapshot = replace(transaction.snapshot, space=wrong)
    with pytest.raises(salton.ModelError, match=r"made with pooling 'cls'.*reembed"):
        index.search("cat")
    index.reembed()
    assert (index.space, embedded_texts) == (right, ["cat", "cat"])


def test_a_gated_model_asks_for_a_login(tmp_path, monkeypatch):
    class Gate(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("X-Error-Code", "GatedRepo")
            self.send_header("Content-Length", "0")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Gate) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        (tmp_path / "a.txt").write_text("cat")
        done = cli("index", tmp_path / "i", tmp_path / "a.txt", "--model", "some/gated", status=1)
        hub.shutdown()
    assert "it is gated" in done.stderr
    assert "hf auth login" in done.stderr


def edited(tmp_path, name="model", **files):
    """The default model, with members of its JSON files changed."""
    folder = shutil.copytree(model_folder(DEFAULT_MODEL), tmp_path / name)
    (folder / "README.md").unlink()
    for stem, change in files.items():
        path = folder / f"{stem}.json"
        content = json.loads(path.read_text())
        path.write_text(json.dumps(change(content) if callable(change) else content | change))
    return folder


@pytest.mark.filterwarnings("ignore::salton.TruncationWarning")
@pytest.mark.parametrize("pooling", ["mean", "lasttoken"], ids=["onnx", "torch"])
@pytest.mark.parametrize(
    "files",
    [
        {
            "config_sentence_transformers": {
                "prompts": {"query": "Find: ", "document": ""},
                "default_prompt_name": "query",
            },
            "sentence_bert_config": {"query_length": 8, "document_length": 32},
        },
        {
            "sentence_bert_config": {"do_lower_case": True},
            "tokenizer_config": {"do_lower_case": False},
            "tokenizer": lambda own: own | {"normalizer": own["normalizer"] | {"lowercase": False}},
            "config_sentence_transformers": {"prompts": {"query": "[SEP] FIND "}},
        },
    ],
    ids=["roles", "lower case"],
)
def test_settings_are_followed_as_sentence_transformers_does(tmp_path, files, pooling):
    folder = edited(tmp_path, **files)
    pooler = {"word_embedding_dimension": 384, "pooling_mode": pooling}
    (folder / "1_Pooling" / "config.json").write_text(json.dumps(pooler))
    assert_matches_reference(folder)


def test_a_model_with_a_route_for_queries(tmp_path):
    transformer, pooling, _ = reference(model_folder(DEFAULT_MODEL))
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Dense, Router

    router = Router.for_query_document([Dense(384, 16)], [Dense(384, 16)])
    SentenceTransformer(modules=[transformer, pooling, router]).save(str(tmp_path / "model"))
    assert_matches_reference(tmp_path / "model")


@pytest.mark.parametrize("pooling", ["mean", "lasttoken"], ids=["onnx", "torch"])
@pytest.mark.parametrize("stored", ["bfloat16", "float"])
def test_a_model_that_asks_for_bfloat16_runs_in_float32(tmp_path, pooling, stored):
    getattr(reference(model_folder(DEFAULT_MODEL)), stored)().save(str(folder := tmp_path / "m"))
    pooler = {"word_embedding_dimension": 384, "pooling_mode": pooling}
    (folder / "1_Pooling" / "config.json").write_text(json.dumps(pooler))
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"dtype": "float32"}))
    expected = reference(folder).encode(TEXTS, normalize_embeddings=True)
    (folder / "config.json").write_text(json.dumps(config | {"dtype": "bfloat16"}))
    np.testing.assert_allclose(salton.create(model=folder).embed(TEXTS), expected, atol=1e-4)


def test_a_model_for_the_dot_product_is_refused(tmp_path):
    dot = {"config_sentence_transformers": {"similarity_fn_name": "dot"}}
    salton.create(model=edited(tmp_path, "unit", **dot))
    for name, files in (("declared", dot), ("multi-qa-MiniLM-L6-dot-v1", {})):
        with pytest.raises(salton.ModelError, match="trained for the dot"):
            salton.create(model=edited(tmp_path, name, modules=lambda own: own[:2], **files))


@pytest.mark.parametrize(
    ("name", "query", "document"),
    [
        ("nomic-ai/nomic-embed-text-v1.5", "search_query: ", "search_document: "),
        ("nomic-ai/modernbert-embed-base", "search_query: ", "search_document: "),
        ("intfloat/multilingual-e5-large-instruct", "Instruct: Given a web search query", ""),
        ("intfloat/e5-mistral-7b-instruct", "Instruct: Given a web search query", ""),
    ],
)
def test_prompts_that_only_a_models_card_gives(tmp_path, name, query, document):
    (tmp_path / "config_sentence_transformers.json").write_text('{"prompts": {"sts": "Like: "}}')
    contract = read_model_config(name, tmp_path)
    assert (contract.query_prompt[: len(query)], contract.document_prompt) == (query, document)
