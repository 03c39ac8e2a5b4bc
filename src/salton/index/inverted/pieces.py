"""Does for all of a segment's distinct pieces at once what `Analyzer` does for one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.analysis.analyzer import Analyzer
from salton.analysis.folding import unaccented
from salton.analysis.tokens import tokenize
from salton.index.inverted.sorting import sorted_keys
from salton.kernels.arrays import TEXT, Array, Strings

_TURN = 4096
_NO_KEY = -1


class Members(NamedTuple):
    """Pairs of a piece and the number of one of its keys, or -1."""

    owners: Array
    keys: Array


def analyze_pieces(
    pieces: pa.Array, markers: list[str], analyzer: Analyzer
) -> tuple[pa.Array, Members, Members]:
    """Returns the sorted keys, the pieces' words, and their terms.

    The first pieces are the markers. Among terms, those are numbered after the keys.
    """
    is_ready = _is_ascii(pieces)
    if analyzer.has_dotless_i:
        is_ready &= ~pc.match_substring(pieces, "I").to_numpy(False)
    texts = Strings.from_arrow(_converted(analyzer.prepared, pieces, ~is_ready))
    forms, words, variants, capitals = tokenize(texts, analyzer.rules)
    coded = pa.concat_arrays(
        [own.strings.to_arrow() for own in (words, variants)]
    ).dictionary_encode()
    distinct, spelling_of = coded.dictionary, coded.indices.to_numpy()
    word_of, is_ascii = spelling_of[: len(words.owners)], _is_ascii(distinct)
    # Words come before the spellings that are only variants, which need no key of their own.
    plain = _converted(unaccented, distinct, ~is_ascii)
    word_count = word_of.max(initial=-1) + 1

    stems = _in_turns(analyzer.stems, distinct)
    is_changed = pc.not_equal(stems, plain).to_numpy(False)
    is_changed[word_count:] = True
    accented = np.flatnonzero(~is_ascii & pc.not_equal(stems, "").to_numpy(False))
    plain_stems = _in_turns(analyzer.plain_stems, distinct.take(accented))
    form_strings, short = forms.strings.to_arrow(), capitals.strings.to_arrow()
    is_acronym = pc.is_in(short, pa.array(analyzer.acronyms, TEXT)).to_numpy(False)
    parts = (
        pa.array(markers, TEXT),
        plain[:word_count],
        stems.filter(is_changed),
        plain_stems,
        _converted(unaccented, form_strings, ~_is_ascii(form_strings)),
        short.filter(is_acronym),
    )
    keys, numbers = sorted_keys(pa.concat_arrays(parts))
    marker_keys, word_keys, changed_keys, plain_keys, form_keys, acronym_keys = np.split(
        numbers, np.cumsum([len(part) for part in parts[:-1]])
    )

    stem_keys, second_keys = np.full((2, len(distinct)), _NO_KEY)
    stem_keys[:word_count] = word_keys
    stem_keys[is_changed] = np.where(changed_keys, changed_keys, _NO_KEY)  # A stop word's is "".
    is_second = (plain_keys != stem_keys[accented]) & (plain_keys > 0)
    second_keys[accented[is_second]] = plain_keys[is_second]
    marks, owners = np.arange(len(markers)), np.concatenate([words.owners, variants.owners])
    own_words = (marks, marker_keys), (words.owners, word_keys[word_of])
    own_terms = (
        (marks, len(keys) + marks),
        (owners, stem_keys[spelling_of]),
        (owners, second_keys[spelling_of]),
        (forms.owners, form_keys),
        (capitals.owners[is_acronym], acronym_keys),
    )
    return keys, _joined(*own_words), _joined(*own_terms)


def _joined(*members: tuple[Array, Array]) -> Members:
    return Members(*map(np.concatenate, zip(*members, strict=True)))


def _is_ascii(strings: pa.Array) -> Array:
    return np.asarray(pc.string_is_ascii(strings).to_numpy(False, True))


def _converted(convert: Callable[[str], str], strings: pa.Array, mask: Array) -> pa.Array:
    """Converts the strings in a mask, many to a call."""
    if not mask.any():
        return strings
    some = _in_turns(lambda own: convert("\n".join(own)).split("\n"), strings.filter(mask))
    return pc.replace_with_mask(strings, pa.array(mask), some)


def _in_turns(convert: Callable[[list[str]], list[str]], strings: pa.Array) -> pa.Array:
    """Works on a few at a time, so that other segments' threads get Python's lock in between."""
    turns = (strings[at : at + _TURN].to_pylist() for at in range(0, len(strings), _TURN))
    return pa.concat_arrays([strings[:0], *(pa.array(convert(own), TEXT) for own in turns)])
