"""A cross-encoder, which reads a query and a passage together."""

import numpy as np

from salton.analysis.analyzer import Analyzer
from salton.analysis.passages import Splitter
from salton.embedding import files
from salton.embedding.model_config import read_model_config
from salton.embedding.networks.bert import BertLayers
from salton.errors import ModelError
from salton.kernels.arrays import Array
from salton.runtime.workers import Workers
from salton.types.documents import Document
from salton.types.space import DEFAULT_RERANKER

# The layers after the first token's state: BERT's, and RoBERTa's.
_HEADS = (("pooler.dense", "classifier"), ("classifier.dense", "classifier.out_proj"))
_JOINING_TOKENS = 4
_PASSAGE_TOKENS = 192
_FLUENCY_POWER = 2


class Reranker:
    def __init__(self, model: str, analyzer: Analyzer, workers: Workers) -> None:
        name, revision, folder = files.locate(model, None)
        model_config = read_model_config(name, folder)
        kinds = model_config.config.get("architectures") or [""]
        if not (model_config.graph == "bert" and kinds[0].endswith("ForSequenceClassification")):
            raise ModelError(f"{name!r} is not a BERT or RoBERTa cross-encoder; name one that is")
        folder = files.fetch(name, revision, [*files.SETTINGS, files.WEIGHTS])
        # int8 is measured to rank as well for the default model. Others may not bear it.
        precision = "int8" if name == DEFAULT_RERANKER else "float32"
        self._encoder = BertLayers(folder, model_config, precision, first_only=True)
        head = self._encoder.head
        layers = next((pair for pair in _HEADS if f"{pair[1]}.bias" in head), ())
        self._head = [head.get(f"{layer}.{p}") for layer in layers for p in ("weight", "bias")]
        if not layers or any(w is None for w in self._head) or head[f"{layers[1]}.bias"].size != 1:
            raise ModelError(f"{name!r} does not give one score for a pair; name a reranker")
        self.identity = f"{name} at {revision}"
        self.query_tokens = model_config.max_tokens // 2
        self._max_tokens = model_config.max_tokens
        self._splitter = Splitter(files.read_tokenizer(folder))
        self._pairing = files.read_tokenizer(folder)
        self._pairing.enable_truncation(model_config.max_tokens)
        self._terms_of, self._workers = analyzer.terms, workers

    def cuts(self, query: str) -> bool:
        return self._splitter.fit("", query.strip(), self.query_tokens)[1]

    def trust(self, query: str) -> float:
        """Returns less than 1 where the model may not know the query's language."""
        return float(self._splitter.fluency(query) ** _FLUENCY_POWER)

    def __call__(self, query: str, documents: list[Document], spans: Array) -> tuple[Array, Array]:
        """Returns each document's logit, and the span of its text that was read."""
        query = self._splitter.fit("", query.strip(), self.query_tokens)[0]
        taken = min(self._splitter.count(query), self.query_tokens)
        room, wanted = self._max_tokens - taken - _JOINING_TOKENS, set(self._terms_of(query))

        def read(number: int) -> tuple[float, int, int]:
            start, end, text = self._passage(documents[number], spans[number], room, wanted)
            return self._logit(query, text), start, end

        table = np.array(self._workers.map(read, range(len(documents))))
        return np.ascontiguousarray(table[:, 0]), table[:, 1:].astype(np.int64)

    def _passage(
        self, document: Document, span: Array, room: int, wanted: set[str]
    ) -> tuple[int, int, str]:
        """Picks the whole text if it fits, or else its best passage by cosine or by terms."""
        title, text = document.title, document.text
        whole = f"{title} {text}".strip()
        if not self._splitter.fit("", whole, room)[1]:
            return 0, len(text), whole
        start, end = span.tolist()
        start, end = (start, end) if end > start else (0, len(text))
        # More text around an answer only dilutes it.
        size = room if end - start < len(text) else min(room, _PASSAGE_TOKENS)
        passages = self._splitter.passages(title, text[start:end], "", size, size // 4)
        a, b, best = max(passages, key=lambda p: len(wanted.intersection(self._terms_of(p[2]))))
        return start + a, start + b, best

    def _logit(self, query: str, text: str) -> float:
        pair = self._pairing.encode(query, text)
        (state,) = self._encoder.states(pair.ids, sum(pair.type_ids))
        weight, bias, out_weight, out_bias = self._head
        hidden = np.tanh(np.einsum("ij,j->i", weight, state) + bias)  # type: ignore[arg-type]
        return float((out_weight * hidden).sum() + out_bias[0])  # type: ignore[index]
