"""Finds the documents that satisfy a Boolean query, and the terms by which BM25 orders them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from salton.analysis.analyzer import Analyzer
from salton.errors import InputError
from salton.kernels.arrays import Array
from salton.kernels.sorted_sets import keep, set_of_mask, union
from salton.lexical.phrases import documents_with_phrase, terms_of_prefix
from salton.lexical.scorer import LexicalIndex
from salton.query.boolean_parser import Group, Node, Text, parse, syntax_error
from salton.query.columns import require_searchable
from salton.runtime.budget import spend


class BooleanMatcher:
    """Matches one query, as it is made.

    A set of matches is a sorted array and a flag. If the flag is set, the set is all documents
    but those, so that NOT costs nothing.
    """

    def __init__(
        self,
        analyzer: Analyzer,
        lexical: LexicalIndex,
        of_field: Callable[[str], LexicalIndex],
        query: str,
        synonyms: Callable[[str], Sequence[str]] | None = None,
    ) -> None:
        """`of_field` gives an index in which only one field has weight."""
        self._query, self._analyzer, self._lexical = query, analyzer, lexical
        self._collection, self._of_field = lexical.collection, of_field
        self.terms: list[str] = []  # These are the terms that are not negated.
        self.expansions: list[str] = []  # These are among them because of a prefix.
        # A query may repeat a phrase or a prefix any number of times, at no further cost.
        self._found: dict[tuple[str | None, ...], Array] = {}
        self._expanded: set[str] = set()
        tree = _with_synonyms(parse(query), synonyms) if synonyms else parse(query)
        if isinstance(tree, Text):
            tree = Group("AND", [tree])
        docs, is_complement = self._group(tree, is_scored=True)
        if is_complement:
            live = self._collection.snapshot.live_mask()
            live[docs] = False
            docs = set_of_mask(live)
        self.docs = docs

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
                if is_scored:
                    self.terms += self._analyzer.terms_of_piece(operand.text)
                if operand.field is None and not is_or and len(own) == 1:
                    terms += own  # These are matched at once, below.
                    continue
                docs, is_complement = self._any_term(own, self._field(operand)), False
            else:
                docs, is_complement = self._phrase(operand, is_scored), False
            (required if is_complement == is_or else excluded)[id(docs)] = docs
        sets, others = list(required.values()), list(excluded.values())
        if terms:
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

    def _any_term(self, terms: list[str], field: str | None) -> Array:
        if (key := (field, " ".join(terms))) not in self._found:
            lexical = self._lexical if field is None else self._of_field(field)
            self._found[key] = union([lexical.documents_with_all([term]) for term in terms])
        return self._found[key]

    def _field(self, node: Text) -> str | None:
        if node.field is None:
            return None
        try:
            return require_searchable(self._collection.snapshot, node.field.name, ignore_case=True)
        except InputError as error:
            fault = f"{error} (to search for a word with a colon, put it in quotes);"
            raise syntax_error(self._query, node.field.token, fault) from None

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
            expansions = terms_of_prefix(self._collection, self._analyzer, words[-1])
            self.expansions += (new := [term for term in expansions if term not in terms])
            self.terms += new
        field, weights = self._field(node), self._lexical.weights
        if (key := (field, " ".join(words), "*" * node.is_prefix)) not in self._found:
            fields = [name for name in weights if weights[name]] if field is None else [field]
            self._found[key] = documents_with_phrase(
                self._collection, words, node.is_prefix, fields
            )
        return self._found[key]


def _with_synonyms(node: Node, synonyms: Callable[[str], Sequence[str]]) -> Node:
    if isinstance(node, Group):
        return Group(node.operator, [_with_synonyms(own, synonyms) for own in node.operands])
    others = () if node.is_prefix else synonyms(node.text)
    alike = [replace(node, text=text, is_word=" " not in text) for text in others]
    return Group("OR", [node, *alike]) if alike else node
