"""The peers, each set up as its own documentation advises for speed."""

import re
import shutil
from functools import partial

import bm25s
import numpy as np
import pyarrow as pa
import Stemmer
import tantivy

from benchmarks.bench import seconds, text_of


class Tantivy:
    """On disk, with stored text and positions, as Salton is."""

    def __init__(self, path, stop_words, fast=()):
        schema = tantivy.SchemaBuilder()
        schema.add_text_field("id", stored=True, tokenizer_name="raw")
        schema.add_text_field("body", stored=True, tokenizer_name="english")
        for name in fast:
            schema.add_float_field(name, fast=True)
        analyzer = (
            tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
            .filter(tantivy.Filter.lowercase())
            .filter(tantivy.Filter.custom_stopword(stop_words))
            .filter(tantivy.Filter.stemmer("english"))
        )
        self.path, self.stop_words, self.writer = path, stop_words, None
        self.index = tantivy.Index(schema.build(), path=str(path))
        self.index.register_tokenizer("english", analyzer.build())
        self.index.config_reader("manual")
        self.reload()

    @classmethod
    def of(cls, bench, rows):
        peer = cls(bench.folder(), bench.stop_words)
        writer = peer.index.writer(1_000_000_000, bench.threads)
        for row in rows:
            writer.add_document(cls.document(row))
        writer.commit()
        writer.wait_merging_threads()
        peer.reload()
        return peer

    @staticmethod
    def document(row):
        document = tantivy.Document()
        document.add_text("id", row["id"])
        document.add_text("body", text_of(row))
        return document

    def reopened(self):
        return Tantivy(self.path, self.stop_words)

    def copy(self, folder):
        return Tantivy(shutil.copytree(self.path, folder / "copy"), self.stop_words)

    def reload(self):
        self.index.reload()
        self.searcher = self.index.searcher()

    def replace(self, row):
        self.writer = self.writer or self.index.writer(50_000_000, 1)
        self.writer.delete_documents_by_term("id", row["id"])
        self.writer.add_document(self.document(row))
        self.writer.commit()

    @staticmethod
    def plain(query):
        """Without what its parser would take for syntax. Done before the clock starts."""
        return re.sub(r"[\W_]+", " ", query).lower()

    def search(self, query, k=10, count=False):
        """Addresses only: unlike Salton, it is not asked for the hits' ids."""
        parsed, _ = self.index.parse_query_lenient(query, ["body"])  # some are only stop words
        return self.searcher.search(parsed, k, count=count).hits


class Bm25s:
    def __init__(self, bench, texts):
        self.stemmer, self.stop_words = Stemmer.Stemmer("english"), bench.stop_words
        self.model = bm25s.BM25(backend="numba")
        self.model.index(self.tokens(texts, True), show_progress=False)

    def tokens(self, texts, as_ids=False):
        settings = {"stopwords": self.stop_words, "stemmer": self.stemmer, "return_ids": as_ids}
        return bm25s.tokenize(texts, show_progress=False, **settings)

    def search(self, queries, k=10, threads=1):
        return self.model.retrieve(
            self.tokens(queries),
            k=k,
            n_threads=threads,
            show_progress=False,
        )


class Pisa:
    """With its fastest algorithm for each set of queries, and without PyTerrier's DataFrames."""

    ALGORITHMS = ("maxscore", "block_max_wand", "block_max_maxscore")

    def __init__(self, bench):
        from pyterrier_pisa import PisaIndex

        self.index = PisaIndex(str(bench.folder() / "pisa"), "text", threads=bench.threads)
        self.index.index({"docno": row["id"], "text": text_of(row)} for row in bench.rows)

    def searcher(self, queries, k):
        """A function of some queries and a number of threads."""
        from pyterrier_pisa import _pisathon

        retriever = self.index.bm25(k1=1.5, b=0.75)
        kinds = {"qidxs": np.int32, "docnos": object, "ranks": np.int32, "scores": np.float32}

        def search(algorithm, some, threads):
            found = {
                f"result_{name}": np.empty(len(some) * k, kind) for name, kind in kinds.items()
            }
            settings = {"k": k, "threads": threads, "query_weighted": 0, "pretokenised": False}
            _pisathon.retrieve(
                retriever._ctxt, algorithm, list(enumerate(some)), **settings, **found
            )

        ways = [partial(search, algorithm) for algorithm in self.ALGORITHMS]
        return min(
            ways, key=lambda way: min(seconds(lambda: way(queries[:60], 1)) for _ in range(2))
        )


def lance_table(bench):
    """The rows that have vectors, with a full-text index, and an index on a field to filter by."""
    import lancedb
    from lancedb.index import FTS, BTree

    vectors = bench.vectors
    lists = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    documents = with_draws(bench).append_column("vector", lists)
    table = lancedb.connect(bench.folder()).create_table("t", documents)
    table.create_index("text", config=FTS())
    table.create_index("draw", config=BTree())
    return table


def with_draws(bench):
    count = len(bench.vectors)
    ids, draws = (
        [row["id"] for row in bench.rows[:count]],
        np.random.default_rng(0).permutation(count),
    )
    return pa.table({"id": ids, "text": bench.texts(count), "draw": draws})
