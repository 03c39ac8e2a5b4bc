"""Finds an index's synonyms in a query."""

from collections.abc import Callable
from typing import NamedTuple

from salton.analysis.analyzer import Analyzer
from salton.lexical.unions import Expansion, Phrase
from salton.types.synonyms import Synonyms

_SYNONYM = 0.8


class Match(NamedTuple):
    typed: str  # the member of a group that the query has
    others: tuple[str, ...]


class Thesaurus:
    """Members are compared by their stems, and the longest one at each place wins."""

    def __init__(self, groups: Synonyms, analyzer: Analyzer) -> None:
        self.groups, self._analyzer = groups, analyzer
        self._matches: dict[tuple[str, ...], Match] = {}
        for given in groups:
            # A stop word that stands for something is an acronym, however it is written.
            group = [own.upper() if own.lower() in analyzer.acronyms else own for own in given]
            keys = [self._key(member) for member in group]
            for key, member in zip(keys, group, strict=True):
                known = self._matches[key].others if key in self._matches else ()
                others = (other for own, other in zip(keys, group, strict=True) if own != key)
                self._matches[key] = Match(member, tuple(dict.fromkeys((*known, *others))))
        self._longest = max(map(len, self._matches), default=0)

    def matches(self, text: str) -> list[Match]:
        keys, terms, found, at = self._key(text), set(self._analyzer.terms(text)), {}, 0
        while at < len(keys):
            size = min(self._longest, len(keys) - at)
            while size and not self._fits(keys[at : at + size], terms):
                size -= 1
            if size:
                found[keys[at : at + size]] = self._matches[keys[at : at + size]]
            at += size or 1
        return list(found.values())

    def of_whole(self, text: str) -> tuple[str, ...]:
        """Returns the synonyms of a text that is one member."""
        key = self._key(text)
        return self._matches[key].others if self._fits(key, set(self._analyzer.terms(text))) else ()

    def expansion(self, match: Match, inflections: Callable[[str], list[str]]) -> Expansion:
        """Positions are of unstemmed words, so a phrase is looked for with each of its endings."""
        analyzer, terms, phrases = self._analyzer, [], []
        for other in match.others:
            *first, last = analyzer.words(other)
            if not first and (own := analyzer.terms_of_word(other) or analyzer.terms(other)):
                terms += own
            else:
                phrases += [Phrase((*first, word)) for word in inflections(last)]
        label = f"{' or '.join(match.others[:3])}{' or …' * (len(match.others) > 3)}"
        replaces = self._scored(match.typed)
        return Expansion(label, tuple(terms), tuple(phrases), replaces=replaces, boost=_SYNONYM)

    def _key(self, text: str) -> tuple[str, ...]:
        terms_of = self._analyzer.terms_of_word
        return tuple((terms_of(word) or [word])[0] for word in self._analyzer.words(text))

    def _scored(self, member: str) -> tuple[str, ...]:
        terms = self._analyzer.terms(member)
        return tuple(key for key in self._key(member) if key in terms)

    def _fits(self, key: tuple[str, ...], terms: set[str]) -> bool:
        """The terms tell the acronym IT from the stop word."""
        match = self._matches.get(key)
        return bool(match and match.others and terms.issuperset(self._scored(match.typed)))
