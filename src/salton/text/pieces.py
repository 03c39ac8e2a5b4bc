"""`split` for a whole column of the scanner's pieces."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.arrays import TEXT, Array, Strings
from salton.text.analyzer import split
from salton.text.scanner import GAP

# Most pieces are one word, or one identifier whose only form is itself. Arrow splits those without
# Python's lock; a property test holds this shortcut to `split`.
_PLAIN_IDENTIFIER = r"^(_*[a-z0-9][a-z0-9_]*(-[a-z0-9_]+)*|[a-z0-9]+(\.[a-z0-9]+)+)$"
_SPACED = np.frombuffer(bytes.maketrans(b"._-", b"   "), np.uint8)


class Split(NamedTuple):
    """Each piece's words are in their order."""

    forms: pa.Array
    form_pieces: Array
    words: pa.Array
    word_pieces: Array


def split_pieces(pieces: pa.Array) -> Split:
    is_word = pc.ascii_is_alnum(pieces).to_numpy(zero_copy_only=False)
    is_word[GAP] = True
    single, rest = np.flatnonzero(is_word), np.flatnonzero(~is_word)
    is_plain = pc.match_substring_regex(pieces.take(rest), _PLAIN_IDENTIFIER).to_numpy(False)
    plain, others = rest[is_plain], rest[~is_plain]

    identifiers = pieces.take(plain)
    offsets, data = Strings.from_arrow(identifiers)
    spaced = pc.ascii_trim_whitespace(Strings(offsets, _SPACED[data]).to_arrow())
    parts = pc.ascii_split_whitespace(spaced)

    forms, words, form_counts, word_counts = [], [], [], []
    for own_forms, own_words in map(split, pieces.take(others).to_pylist()):
        forms += own_forms
        words += own_words
        form_counts.append(len(own_forms))
        word_counts.append(len(own_words))
    return Split(
        pa.concat_arrays([identifiers, pa.array(forms, TEXT)]),
        np.concatenate([plain, np.repeat(others, form_counts)]),
        pa.concat_arrays([pieces.take(single), parts.flatten(), pa.array(words, TEXT)]),
        np.concatenate(
            [single, plain[parts.value_parent_indices().to_numpy()], np.repeat(others, word_counts)]
        ),
    )
