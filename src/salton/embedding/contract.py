"""What a model asks of its callers, read from its files as sentence-transformers reads them."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from salton.embedding.files import read_json

_BGE_ENGLISH = "Represent this sentence for searching relevant passages: "
# Query and document prompts that these models' cards require and their files leave out.
_UNDECLARED_PROMPTS = {
    r"(multilingual-)?e5-(small|base|large)(-v2|-unsupervised)?": ("query: ", "passage: "),
    r"bge-(small|base|large)-en(-v1\.5)?": (_BGE_ENGLISH, ""),
    r"bge-(small|base|large)-zh(-v1\.5)?": ("为这个句子生成表示以用于检索相关文章：", ""),
}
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
class Contract:
    config: dict[str, Any]
    pooling: str
    max_tokens: int
    lower_case: bool
    query_prompt: str
    document_prompt: str
    is_plain_bert: bool  # whether Salton's own graph computes it

    @property
    def dimensions(self) -> int:
        return int(self.config.get("hidden_size") or self.config["dim"])


def first_position(config: dict[str, Any]) -> int:
    return int(config.get("pad_token_id", 1)) + 1 if config.get("model_type") in _ROBERTAS else 0


def read_contract(name: str, folder: Path) -> Contract:
    config = read_json(folder / "config.json", {})
    modules = [
        (module["type"].rpartition(".")[2], module["path"])
        for module in read_json(folder / "modules.json", [])
    ]
    settings = read_json(folder / "sentence_bert_config.json", {})
    general = read_json(folder / "config_sentence_transformers.json", {})
    pooler = read_json(folder / dict(modules).get("Pooling", "1_Pooling") / "config.json", {})
    modes = pooler.get("pooling_mode") or [
        m for key, m in _POOLING_FLAGS.items() if pooler.get(key)
    ]
    pooling = modes if isinstance(modes, str) else "+".join(modes) or "mean"

    positions = config.get("max_position_embeddings", 512) - first_position(config)
    declared = read_json(folder / "tokenizer_config.json", {}).get("model_max_length", positions)
    is_plain_bert = (
        config.get("model_type") in ("bert", "distilbert", *_ROBERTAS)
        and config.get("hidden_act", config.get("activation", "gelu")) == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not (config.get("auto_map") or config.get("is_decoder") or general.get("truncate_dim"))
        and all(kind in ("Transformer", "Pooling", "Normalize") for kind, _ in modules)
        and pooling in ("mean", "cls", "max")
        and pooler.get("include_prompt", True)
        and (folder / "tokenizer.json").is_file()
    )
    return Contract(
        config,
        pooling,
        int(min(settings.get("max_seq_length") or declared, positions)),
        settings.get("do_lower_case", False),
        *_prompts(name, folder, general),
        is_plain_bert,
    )


def _prompts(name: str, folder: Path, general: dict[str, Any]) -> tuple[str, str]:
    prompts = {key: text for key, text in (general.get("prompts") or {}).items() if text}
    if prompts:
        default = prompts.get(general.get("default_prompt_name"), "")
        document = (prompts[key] for key in ("document", "passage", "corpus") if key in prompts)
        return prompts.get("query", default), next(document, default)
    own_name = _own_name(name, folder).lower()
    known = (pair for known, pair in _UNDECLARED_PROMPTS.items() if re.fullmatch(known, own_name))
    return next(known, ("", ""))


def _own_name(name: str, folder: Path) -> str:
    """A folder may have been renamed, so its model card is believed first."""
    card = folder / "README.md"
    if Path(name).is_absolute() and card.is_file():
        text = card.read_text("utf-8", "replace")
        if named := re.search(r"^model-index:\s*- name: *(?:\S+/)?(\S+)", text, re.MULTILINE):
            return named[1]
    cached = re.search(r"models--.+--([^/\\]+)[/\\]snapshots", name)
    return cached[1] if cached else Path(name).name
