"""Finds the inflections of a word that was typed without its accents.

Snowball knows an ending only with them: "informação" stems to "inform", but "informacao" does not.
So they are put back on the word's last letters, in every way.
"""

from collections.abc import Iterator
from functools import cache, partial
from itertools import combinations, product

from salton.analysis.analyzer import Analyzer
from salton.analysis.folding import unaccented
from salton.analysis.languages import ACCENTS_OF_ENDINGS
from salton.lexical.unions import Expansion
from salton.search.rewriting.corpus import Corpus
from salton.search.rewriting.spellings import OTHER_SPELLING

_ENDING, _MAX_ACCENTS, _MIN_STEM = 4, 2, 4


def accented_forms(corpus: Corpus, text: str, words: list[str]) -> Iterator[Expansion]:
    """Someone who types any accent is taken to type them all."""
    analyzer = corpus.analyzer
    if analyzer.language not in ACCENTS_OF_ENDINGS or not text.isascii():
        return
    for word in dict.fromkeys(words):
        if len(word) > _MIN_STEM and word.isalpha() and (own := analyzer.terms_of_word(word)):
            stems = corpus.lexicon.remembered(("accented", word), partial(_stems, analyzer, word))
            if others := tuple(stem for stem in stems if len(stem) < len(own[0])):
                label = f"{word} with accents"
                yield Expansion(label, others, replaces=(own[0],), boost=OTHER_SPELLING)


def _stems(analyzer: Analyzer, word: str) -> list[str]:
    accents, spellings = _accents(analyzer.language), list[str]()
    places = [at for at in range(len(word) - _ENDING, len(word)) if word[at] in accents]
    for chosen in (own for n in range(_MAX_ACCENTS) for own in combinations(places, n + 1)):
        letters = (accents[own] if at in chosen else own for at, own in enumerate(word))
        spellings += map("".join, product(*letters))
    return sorted({stem for stem in analyzer.stems(spellings) if len(stem) >= _MIN_STEM})


@cache
def _accents(language: str) -> dict[str, str]:
    """Returns the accented forms of each plain letter."""
    letters = ACCENTS_OF_ENDINGS[language]
    return {
        unaccented(a): "".join(b for b in letters if unaccented(b) == unaccented(a))
        for a in letters
    }
