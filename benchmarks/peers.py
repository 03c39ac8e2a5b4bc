"""The keyword peers, each set up as its own documentation advises for speed."""

import re

import bm25s
import Stemmer
import tantivy


class Tantivy:
    """On disk, with stored text and positions, as Salton is."""

    def __init__(self, bench, rows):
        schema = tantivy.SchemaBuilder()
        schema.add_text_field("id", stored=True, tokenizer_name="raw")
        schema.add_text_field("body", stored=True, tokenizer_name="english")
        analyzer = (
            tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
            .filter(tantivy.Filter.lowercase())
            .filter(tantivy.Filter.custom_stopword(bench.stop_words))
            .filter(tantivy.Filter.stemmer("english"))
        )
        self.path = bench.folder()
        self.index = tantivy.Index(schema.build(), path=str(self.path))
        self.index.register_tokenizer("english", analyzer.build())
        writer = self.index.writer(1_000_000_000, bench.threads)
        for row in rows:
            document = tantivy.Document()
            document.add_text("id", row["id"])
            document.add_text("body", f"{row['title']} {row['text']}")
            writer.add_document(document)
        writer.commit()
        writer.wait_merging_threads()
        self.index.reload()
        self.searcher = self.index.searcher()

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
        # It refuses a query of only stop words.
        return self.model.retrieve(
            [tokens or [""] for tokens in self.tokens(queries)],
            k=k,
            n_threads=threads,
            show_progress=False,
        )
