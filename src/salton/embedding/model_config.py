"""What a model asks of its callers, read from its files as sentence-transformers reads them."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from salton.embedding.files import read_json

_BGE_ENGLISH = "Represent this sentence for searching relevant passages: "
_E5_INSTRUCTION = (
    "Instruct: Given a web search query, retrieve relevant passages that answer the query\nQuery: "
)
# These models' cards require prompts that their files leave out.
_UNDECLARED_PROMPTS = {
    r"(multilingual-)?e5-(small|base|large)(-v2|-unsupervised)?": ("query: ", "passage: "),
    r"bge-(small|base|large)-en(-v1\.5)?": (_BGE_ENGLISH, ""),
    r"bge-(small|base|large)-zh(-v1\.5)?": ("为这个句子生成表示以用于检索相关文章：", ""),
    r"multilingual-e5-large-instruct|e5-mistral-7b-instruct": (_E5_INSTRUCTION, ""),
    r"nomic-embed-text-v\d.*|modernbert-embed-(base|large).*": (
        "search_query: ",
        "search_document: ",
    ),
}
# These were trained for the dot product before a model's files could say so.
_UNDECLARED_DOT_PRODUCT = (
    r".*-dot-(prod-)?v\d|msmarco-distilbert-base-tas-b|m?contriever.*|.*dpr-.*"
)
# Copies of these for ONNX leave out the file that declares their pooling.
_UNDECLARED_CLS = r"(bge|granite-embedding|snowflake-arctic-embed)-.*"
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_ROBERTAS = ("roberta", "xlm-roberta", "camembert")


@dataclass(frozen=True)
class ModelConfig:
    config: dict[str, Any]
    pooling: str
    max_tokens: int  # of a document
    query_tokens: int
    lower_case: bool
    query_prompt: str
    document_prompt: str
    similarity: str  # the one that it was trained for
    is_pooled_states: bool  # whether a vector is just the last layer's states, pooled
    static_path: str | None  # the folder of a static model's table, within the model's

    @property
    def dimensions(self) -> int:
        return int(self.config.get("hidden_size") or self.config["dim"])

    @property
    def graph(self) -> str | None:
        """Which of Salton's own graphs computes this model, if either does."""
        config = self.config
        if not self.is_pooled_states or config.get("auto_map") or config.get("is_decoder"):
            return None
        if config.get("model_type") == "modernbert":
            rotations = (config.get("rope_parameters") or {}).values()
            is_plain = (
                config.get("hidden_activation", "gelu") == "gelu"
                and not config.get("rope_scaling")
                and all(own.get("rope_type", "default") == "default" for own in rotations)
            )
            return "modernbert" if is_plain else None
        is_plain = (
            config.get("model_type") in ("bert", "distilbert", *_ROBERTAS)
            and config.get("hidden_act", config.get("activation", "gelu")) == "gelu"
            and config.get("position_embedding_type", "absolute") == "absolute"
        )
        return "bert" if is_plain else None


def first_position(config: dict[str, Any]) -> int:
    return int(config.get("pad_token_id", 1)) + 1 if config.get("model_type") in _ROBERTAS else 0


def read_model_config(name: str, folder: Path) -> ModelConfig:
    config = read_json(folder / "config.json", {})
    modules = [
        (module["type"].rpartition(".")[2], module["path"])
        for module in read_json(folder / "modules.json", [])
    ]
    # Early releases named this file after the architecture, as in sentence_roberta_config.json.
    named = (folder / "sentence_bert_config.json", *sorted(folder.glob("sentence_*_config.json")))
    settings = read_json(next(filter(Path.is_file, named), named[0]), {})
    general = read_json(folder / "config_sentence_transformers.json", {})
    pooler = read_json(folder / dict(modules).get("Pooling", "1_Pooling") / "config.json", {})
    modes = pooler.get("pooling_mode") or [
        m for key, m in _POOLING_FLAGS.items() if pooler.get(key)
    ]
    own_name = _own_name(name, folder).lower().removesuffix("-onnx")
    pooling = modes if isinstance(modes, str) else "+".join(modes) or "mean"
    if not modes and re.fullmatch(_UNDECLARED_CLS, own_name) and _is_onnx_copy(name, folder):
        pooling = "cls"

    positions = config.get("max_position_embeddings", 512) - first_position(config)
    declared = read_json(folder / "tokenizer_config.json", {}).get("model_max_length", positions)
    is_pooled_states = (
        not general.get("truncate_dim")
        and not (settings.get("processing_kwargs") or settings.get("query_expansion"))
        and all(kind in ("Transformer", "Pooling", "Normalize") for kind, _ in modules)
        and pooling in ("mean", "cls", "max")
        and pooler.get("include_prompt", True)
        and (folder / "tokenizer.json").is_file()
    )
    limit = settings.get("max_seq_length") or declared
    query_prompt, document_prompt = _prompts(own_name, general.get("prompts") or {})
    similarity = general.get("similarity_fn_name") or "cosine"
    if re.fullmatch(_UNDECLARED_DOT_PRODUCT, own_name):
        similarity = "dot"
    return ModelConfig(
        config=config,
        pooling=pooling,
        max_tokens=int(min(settings.get("document_length") or limit, positions)),
        query_tokens=int(min(settings.get("query_length") or limit, positions)),
        lower_case=settings.get("do_lower_case", False),
        query_prompt=query_prompt,
        document_prompt=document_prompt,
        # Between unit vectors, every similarity gives the cosine's order.
        similarity="cosine" if modules and modules[-1][0] == "Normalize" else similarity,
        is_pooled_states=is_pooled_states,
        static_path=_static_path(config, modules),
    )


def _is_onnx_copy(name: str, folder: Path) -> bool:
    if Path(name).is_absolute():
        return not any(path.suffix in (".safetensors", ".bin") for path in folder.iterdir())
    return name.startswith(("Xenova/", "onnx-community/"))


def _static_path(config: dict[str, Any], modules: list[tuple[str, str]]) -> str | None:
    if [kind for kind, _ in modules if kind != "Normalize"] == ["StaticEmbedding"]:
        return dict(modules)["StaticEmbedding"]
    # Model2Vec's first releases wrote no type, but did write how they distilled.
    return "" if config.get("model_type") == "model2vec" or "apply_pca" in config else None


def _prompts(own_name: str, prompts: dict[str, str | None]) -> tuple[str, str]:
    """Picks the prompts as `encode_query` and `encode_document` do.

    Neither uses the default one.
    """
    document = (prompts[key] for key in ("document", "passage", "corpus") if key in prompts)
    declared = prompts.get("query") or "", next(document, None) or ""
    known = (pair for known, pair in _UNDECLARED_PROMPTS.items() if re.fullmatch(known, own_name))
    return declared if any(declared) else next(known, declared)


def _own_name(name: str, folder: Path) -> str:
    """A folder may have been renamed, so its model card is believed first."""
    card = folder / "README.md"
    if Path(name).is_absolute() and card.is_file():
        text = card.read_text("utf-8", "replace")
        if named := re.search(r"^model-index:\s*- name: *(?:\S+/)?(\S+)", text, re.MULTILINE):
            return named[1]
    cached = re.search(r"models--.+--([^/\\]+)[/\\]snapshots", name)
    return cached[1] if cached else Path(name).name
