"""Finds the documents that satisfy a Boolean query, and the terms by which BM25 orders them."""

from collections.abc import Callable

import numpy as np

from salton.analysis.analyzer import Analyzer
from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array, read_only
from salton.kernels.sorted_sets import keep, union
from salton.lexical.phrases import Phrases
from salton.lexical.scorer import LexicalIndex
from salton.query.boolean_parser import Group, Text, parse, syntax_error, texts_in
from salton.runtime.budget import spend


class BooleanMatcher:
    """Matches one query, as it is made.

    A set of matches is a sorted array and a flag. If the flag is set, the set is all documents
    but those, so that NOT costs nothing.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        analyzer: Analyzer,
        lexical: LexicalIndex,
        phrases: Phrases,
        terms_of_prefix: Callable[[str], list[str]],
        query: str,
    ) -> None:
        self._query, self._analyzer, self._lexical = query, analyzer, lexical
        self._phrases, self._terms_of_prefix = phrases, terms_of_prefix
        self.terms: list[str] = []  # These are the terms that are not negated.
        # A query may repeat a phrase or a prefix any number of times, at no further cost.
        self._found: dict[tuple[str, bool], Array] = {}
        self._expanded: set[str] = set()
        tree = parse(query)
        if isinstance(tree, Text):
            tree = Group("AND", [tree])
        elif Group in map(type, tree.operands):
            # Loading all the terms at once spares a shard one request for each group's statistics.
            lexical.load([term for text in texts_in(tree) for term in analyzer.terms(text)])
        docs, is_complement = self._group(tree, is_scored=True)
        if is_complement:
            live = snapshot.live_mask()
            live[docs] = False
            docs = read_only(np.flatnonzero(live).astype(np.uint32))
        self.docs = docs

    def among(self, allowed: Array) -> Array:
        return read_only(self.docs[allowed[self.docs]]) if len(allowed) else self.docs

    def _group(self, group: Group, is_scored: bool) -> tuple[Array, bool]:
        # By De Morgan's law, OR is AND with the operands and the result complemented.
        is_or, is_not = group.operator == "OR", group.operator == "NOT"
        is_scored ^= is_not
        terms: list[str] = []
        required: dict[int, Array] = {}  # Both are by identity, so that a repeat counts once.
        excluded: dict[int, Array] = {}
        for operand in group.operands:
            if isinstance(operand, Group):
                spend()
                docs, is_complement = self._group(operand, is_scored)
            elif operand.is_word and (own := self._analyzer.terms_of_word(operand.text)):
                # The group matches all its plain words at once, below.
                terms.append(own[0])
                if is_scored:
                    self.terms += own
                continue
            else:
                docs, is_complement = self._phrase(operand, is_scored), False
            (required if is_complement == is_or else excluded)[id(docs)] = docs
        sets, others = list(required.values()), list(excluded.values())
        if terms and is_or:
            others += self._lexical.documents_of_each(terms)
        elif terms:
            sets.append(self._lexical.documents_with_all(terms))
        if not sets:
            return union(others), (not is_or) ^ is_not
        sets.sort(key=len)
        docs = sets[0]
        for other in sets[1:]:
            docs = keep(docs, other)
        for other in others:
            docs = keep(docs, other, present=False)
        return docs, is_or ^ is_not

    def _phrase(self, node: Text, is_scored: bool) -> Array:
        spend()
        terms, words = self._analyzer.terms(node.text), self._analyzer.words(node.text)
        if not words:
            fault = "this has no letter or digit; the operators are AND, OR and NOT,"
            raise syntax_error(self._query, node.token, fault)
        if is_scored:
            self.terms += terms
        if node.is_prefix and is_scored and words[-1] not in self._expanded:
            self._expanded.add(words[-1])
            self.terms += [term for term in self._terms_of_prefix(words[-1]) if term not in terms]
        if (key := (" ".join(words), node.is_prefix)) not in self._found:
            self._found[key] = self._phrases.documents(words, node.is_prefix)
        return self._found[key]
