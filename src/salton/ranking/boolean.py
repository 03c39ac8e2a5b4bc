"""The documents that satisfy a Boolean query, and the terms by which BM25 orders them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from salton.arrays import Array, read_only
from salton.budget import spend
from salton.ranking.boolean_syntax import Node, Text, parse, syntax_error, texts_in
from salton.ranking.lexical import Lexical
from salton.ranking.phrases import Phrases
from salton.ranking.sorted_sets import keep, union
from salton.store.snapshot import Snapshot
from salton.text.analyzer import Analyzer
from salton.text.tokens import split


class _Set(NamedTuple):
    docs: Array
    is_complement: bool  # all documents but these, so that NOT costs nothing


class BooleanQuery:
    def __init__(
        self,
        query: str,
        snapshot: Snapshot,
        analyzer: Analyzer,
        bm25: Lexical,
        phrases: Phrases,
        terms_of_prefix: Callable[[str], list[str]],
    ) -> None:
        self._query, self._analyzer = query, analyzer
        self._phrases, self._terms_of_prefix = phrases, terms_of_prefix
        self.terms: list[str] = []
        # A query may repeat a word, a phrase or a prefix any number of times, at no further cost.
        self._found: dict[tuple[str, bool, bool], Array] = {}
        self._expanded: set[str] = set()
        tree = parse(query)
        self._weights = bm25.having([t for text in texts_in(tree) for t in analyzer.terms(text)])
        docs, is_complement = self._matches(tree, True)
        if is_complement:
            live = np.concatenate([part.mask() for part in snapshot.parts])
            live[docs] = False
            docs = read_only(np.flatnonzero(live).astype(np.uint32))
        self.docs = docs

    def among(self, allowed: Array) -> Array:
        return read_only(self.docs[allowed[self.docs]]) if len(allowed) else self.docs

    def _matches(self, node: Node, wanted: bool) -> _Set:
        if isinstance(node, Text):
            return _Set(self._text(node, wanted), False)
        if node.operator == "NOT":
            docs, is_complement = self._matches(node.operands[0], not wanted)
            return _Set(docs, not is_complement)
        # By De Morgan's law, OR is AND with the operands and the result turned over.
        is_or = node.operator == "OR"
        distinct: tuple[dict[int, Array], dict[int, Array]] = {}, {}
        for operand in node.operands:
            spend()
            docs, is_complement = self._matches(operand, wanted)
            distinct[is_complement != is_or][id(docs)] = docs
        within, without = (list(each.values()) for each in distinct)
        if not within:
            return _Set(union(without), not is_or)
        docs, *others = sorted(within, key=len)
        for other in others:
            docs = keep(docs, other)
        for other in without:
            docs = keep(docs, other, present=False)
        return _Set(docs, is_or)

    def _text(self, node: Text, wanted: bool) -> Array:
        terms, words = self._analyzer.terms(node.text), split(node.text)[1]
        if not words:
            fault = "this has no letter or digit; the operators are AND, OR and NOT,"
            raise syntax_error(self._query, node.position, fault)
        if wanted:
            self.terms += terms
            if node.is_prefix and words[-1] not in self._expanded:
                self._expanded.add(words[-1])
                found = self._terms_of_prefix(words[-1])
                self.terms += [term for term in found if term not in terms]
        is_term = len(words) == 1 and bool(terms) and not (node.is_phrase or node.is_prefix)
        if (key := (" ".join(words), is_term, node.is_prefix)) not in self._found:
            self._found[key] = (
                self._weights.documents(terms[0])
                if is_term
                else self._phrases.documents(words, node.is_prefix)
            )
        return self._found[key]
