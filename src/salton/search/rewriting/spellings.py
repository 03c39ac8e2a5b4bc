"""Finds the other ways in which the documents join or split a query's words."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from salton.analysis.languages import COMPOUNDING
from salton.lexical.unions import Expansion, Phrase
from salton.search.rewriting.corpus import Corpus

# A word that this many documents have is not looked for as two, and a named mode that has such a
# word looks for no other spelling. A long word is more often a compound.
COMMON, _COMMON_COMPOUND = 10, 50
_LONG, _VERY_LONG = 7, 12
MAX_WORDS = 32
OTHER_SPELLING = 0.8
_IN_A_COMPOUND = 0.5
_MIN_SPLIT, _MAX_SPLIT = 4, 40
_MIN_DIGITS = 5
_MAX_PIECES = 9
_MAX_SERIAL = 12
_MAX_TRIES = 64
_MIN_PART, _MIN_REST = 4, 3
_LINKS = ("", "s", "n", "e", "en", "es", "er")  # These may join the parts of a compound.


def other_spellings(corpus: Corpus, words: list[str], begun: str) -> list[Expansion]:
    """Returns those such as "helpdesk" for "help desk". The word `begun` is not split."""
    stems = stems_of(corpus, words)
    found = joins(corpus, words, stems)
    frequencies = dict(zip(stems, corpus.lexicon.frequencies(list(stems.values())), strict=True))
    rare = [
        word
        for word, df in frequencies.items()
        if df < (_COMMON_COMPOUND if len(word) >= _LONG else COMMON)
        and _MIN_REST <= len(word) <= _MAX_SPLIT
    ]
    masks = dict(
        zip(
            rare,
            corpus.lexicon.splits(rare, [*map(stems.__getitem__, rare)]) if rare else (),
            strict=True,
        )
    )
    is_compounding = corpus.analyzer.language in COMPOUNDING
    for word, stem in stems.items():
        found += compounds(corpus, word, stem) if is_compounding else ()
        mask, df = masks.get(word, 0), frequencies[word]
        is_name = not word.isalpha() or (not df and len(word) >= _VERY_LONG)
        if word == begun or not (mask or is_name):
            continue
        phrases = splits(corpus, word, mask)
        if is_name and not phrases and word.isalpha() and len(word) <= _MAX_SPLIT:
            phrases = tuple(map(Phrase, _groupings(corpus, word)))
        if phrases:
            label = " ".join(phrases[0].words)
            found.append(Expansion(label, phrases=phrases, replaces=(stem,), boost=OTHER_SPELLING))
        found += numbered(corpus, word, stem) if mask & 1 and df < COMMON else ()
    return found


def joins(corpus: Corpus, words: list[str], stems: dict[str, str]) -> list[Expansion]:
    """Returns the documents' words that are some neighbours in the query, written as one."""
    if not (runs := {"".join(run): run for run in _runs(words, stems)}):
        return []
    # Only the last word of a run has an ending to lose.
    spelt = {"".join(run[:-1]) + stems.get(run[-1], run[-1]): run for run in runs.values()} | runs
    # A term that is no word comes from a hyphen, and its documents have the typed words too.
    counted = zip(spelt.items(), corpus.lexicon.word_counts(list(spelt)).documents, strict=True)
    found = []
    for run, word in {run: word for (word, run), n in counted if n or word.isdigit()}.items():
        terms = tuple(corpus.analyzer.terms_of_word(word))
        replaces = tuple(stems[own] for own in run if own in stems)
        found += [Expansion(word, terms, replaces=replaces, boost=OTHER_SPELLING)] * bool(terms)
    return found


def splits(corpus: Corpus, word: str, mask: int) -> tuple[Phrase, ...]:
    """Returns the documents' phrases that spell a word. `mask` is from `Lexicon.splits`."""
    least = _MIN_DIGITS if word.isdigit() else _MIN_SPLIT if word.isalpha() else 2
    if not least <= len(word) <= _MAX_SPLIT:
        return ()
    if not word.isalpha():
        return tuple(map(Phrase, _groupings(corpus, word)))
    spelt, pairs = word.encode(), []
    for at in (at for at in range(1, len(spelt)) if mask >> at & 1):
        first, second = spelt[:at].decode(), spelt[at:].decode()
        if min(len(first), len(second)) >= _MIN_PART:
            pairs += [(first, own) for own in corpus.inflections(second)]
        elif len(second) > 1 or second in corpus.analyzer.unscored:  # as after an apostrophe
            pairs.append((first, second))
    return tuple(Phrase(pair) for pair in pairs if len(corpus.with_phrase(pair)))


def compounds(corpus: Corpus, word: str, stem: str) -> Iterator[Expansion]:
    """Yields the compounds that a word is a part of, and the parts of one that is a compound."""
    if corpus.analyzer.language not in COMPOUNDING or len(stem) < _MIN_PART or not word.isalpha():
        return
    wholes = [term for term in corpus.lexicon.terms_containing(stem) if _has_part(term, stem)]
    if wholes:
        yield Expansion(f"*{stem}*", tuple(sorted(wholes)), replaces=(stem,), boost=_IN_A_COMPOUND)
    pairs = [
        (word[: at - len(link)], word[at:])
        for at in range(_MIN_PART, min(len(word), _MAX_SPLIT) - _MIN_PART + 1)
        for link in _LINKS
        if word.endswith(link, _MIN_PART, at)
    ]
    parts = corpus.analyzer.stems([part for pair in pairs for part in pair])
    df = corpus.lexicon.frequencies([part or " " for part in parts])
    # This picks the split whose parts are the commonest (Koehn and Knight, 2003).
    best = max(range(0, len(parts), 2), key=lambda at: df[at] * df[at + 1], default=None)
    if best is not None and df[best] and df[best + 1]:
        for part in parts[best : best + 2]:
            yield Expansion(part, (part,), replaces=(stem,), boost=_IN_A_COMPOUND)


def numbered(corpus: Corpus, word: str, stem: str) -> Iterator[Expansion]:
    """Yields the words that are a word and a number, such as "ridge4410" for "ridge"."""
    if len(word) >= _MIN_REST and word.isalpha():
        longer = corpus.lexicon.words_with_prefix(word, len(word.encode()) + _MAX_SERIAL)
        if terms := sorted(own for own in longer if own[len(word) :].isdigit()):
            yield Expansion(
                f"{word} and a number", tuple(terms), replaces=(stem,), boost=_IN_A_COMPOUND
            )


def _has_part(term: str, stem: str) -> bool:
    before, _, after = term.partition(stem)
    return (len(before) >= _MIN_REST and not 0 < len(after) < _MIN_REST) or (
        not before and len(after) > _MIN_REST
    )


def _runs(words: list[str], stems: dict[str, str]) -> Iterator[tuple[str, ...]]:
    """Yields the neighbours that could be one word: pairs, groups of digits, and a short query."""
    for pair in pairwise(words):
        is_word = pair[0] in stems or pair[0] == "t"  # It is a stop word only for "don't".
        if is_word and not (pair[0][-1].isdigit() and pair[1][0].isdigit()):
            yield pair
    for has_digits, run in groupby(words, lambda word: not word.isalpha()):
        if has_digits and len(own := tuple(run)) > 1 and sum(map(len, own)) >= _MIN_DIGITS:
            yield own
    if len(words) == 3 and words[0].isalpha() and words[0] in stems:
        yield tuple(words)


def stems_of(corpus: Corpus, words: list[str]) -> dict[str, str]:
    terms_of = corpus.analyzer.terms_of_word
    return {word: terms[0] for word in words if (terms := terms_of(word))}


def _groupings(corpus: Corpus, word: str) -> list[tuple[str, ...]]:
    """Returns the ways in which documents write a code or a number in groups."""
    found: list[tuple[str, ...]] = []
    open_ones: list[tuple[str, ...]] = [()]
    for _ in range(_MAX_TRIES):
        if not open_ones:
            break
        start = sum(map(len, begun := open_ones.pop()))
        pieces = [word[start:end] for end in range(start + 1, len(word) + bool(begun))]
        counts = corpus.lexicon.word_counts(pieces).documents
        for piece in (piece for piece, count in zip(pieces, counts, strict=True) if count):
            group, end = (*begun, piece), start + len(piece)
            if _is_grouped(word, start, end) and (not begun or len(corpus.with_phrase(group))):
                if end == len(word):
                    found.append(group)
                elif len(group) < _MAX_PIECES:
                    open_ones.append(group)
    return found


def _is_grouped(word: str, start: int, end: int) -> bool:
    """Letters come in threes or more, and only a long number has a digit by itself."""
    if word.isalpha():
        return end - start >= _MIN_REST
    neighbours = word[max(0, start - 1) : start] + word[end : end + 1]
    is_alone = end - start == 1 and word[start].isdigit() and any(map(str.isdigit, neighbours))
    return not is_alone or len(word) > (_MIN_DIGITS + 1 if start == 0 else _MIN_DIGITS + 4)
