"""Each compressed structure gives back what a plain list would."""

import numpy as np
import pyarrow as pa
import pytest
from helpers import index_of
from hypothesis import given, settings
from hypothesis import strategies as st

from salton.index.inverted.postings import POSTINGS
from salton.index.stored import texts
from salton.index.stored.ids import IdReader, id_arrays
from salton.kernels import elias_fano
from salton.kernels.arrays import TEXT, Strings, address_of
from salton.kernels.bits import pack, unpack
from salton.kernels.jit import kernel, new_record
from salton.store.array_file import write_arrays

# Long shared beginnings pass what a block's prefix and a key's shared count can hold.
WORDS = st.builds(
    str.__add__, st.sampled_from(["", "a" * 7, "ab" * 9]), st.text("abя", min_size=1, max_size=4)
)


@given(
    st.lists(st.integers(0, 2**56 - 1) | st.integers(0, 3), max_size=40), st.sampled_from([1, 8])
)
def test_packed_arrays(values, unit):
    assert unpack(pack(np.array(values, np.int64), unit)).tolist() == values


@kernel
def decoded(bit, count, universe, targets):
    cursor, found = new_record(POSTINGS), np.empty(len(targets), np.int64)
    elias_fano.start(cursor, bit, count, universe)
    for i in range(len(targets)):
        found[i] = elias_fano.seek(cursor, targets[i])
    elias_fano.rewind(cursor)
    values = np.empty(count + elias_fano.SPARE, np.uint32)
    return values[: elias_fano.read_all(cursor, values)], found


@pytest.mark.parametrize("universe", [1, 2, 63, 1000, 70_000, elias_fano.MAX_UNIVERSE - 1])
def test_elias_fano_lists(universe):
    rng = np.random.default_rng(universe)
    for count in (0, 1, 2, 7, 300, 5000, 60_000):
        # One list is spread out. The other is in clumps, with long gaps between them.
        clumps = rng.choice(rng.integers(universe, size=3), count) + rng.integers(9000, size=count)
        for drawn in (rng.integers(universe, size=count), clumps % universe):
            values, first = np.unique(drawn).astype(np.uint32), int(rng.integers(64))
            words = np.zeros(len(values) + 32, np.uint64)
            end = elias_fano.write_list(words, first, values, universe)
            words[end // 64] |= np.uint64(2**64 - (1 << end % 64))  # Another list follows.
            words[end // 64 + 1 :] = 2**64 - 1
            for size in (3, 2000):
                near = rng.choice(values, size) if count else []
                targets = np.sort(np.append(rng.integers(universe, size=size), near)).astype(int)
                read, found = decoded(8 * address_of(words) + first, len(values), universe, targets)
                assert read.tolist() == values.tolist()
                ended = np.append(values.astype(int), elias_fano.END)
                assert found.tolist() == ended[np.searchsorted(values, targets)].tolist()


@settings(max_examples=40)
@given(st.lists(WORDS, min_size=1, max_size=150, unique=True), st.lists(WORDS, max_size=20))
def test_the_dictionary_finds_each_word_and_each_prefix(stored, wanted):
    with index_of(stored, language="none") as index:
        for word in (*wanted, *stored[:20]):
            assert [hit.text for hit in index.search(word, mode="jaccard")] == [word] * (
                word in stored
            )
            found = index.search(f"{word}*", mode="boolean", k=200)
            assert {hit.text for hit in found} == {own for own in stored if own.startswith(word)}


@given(
    st.lists(WORDS, min_size=1, max_size=120, unique=True), st.lists(WORDS, unique=True).map(sorted)
)
def test_ids_are_read_and_found(tmp_path_factory, stored, wanted):
    arrays = id_arrays(pa.array(stored, TEXT))
    ids = IdReader(write_arrays(tmp_path_factory.mktemp("ids"), "segment", arrays))
    assert list(map(ids.read, range(len(stored)))) == stored
    assert ids.find(Strings.of(wanted)).tolist() == [stored.index(w) for w in wanted if w in stored]


def test_texts_of_any_size_through_a_merge(index, monkeypatch):
    monkeypatch.setattr(texts, "_MIN_COPIED_BYTES", 1 << 18)
    rng, rows = np.random.default_rng(0), {}
    for part, count in enumerate([600, 3, 600, 600, 1]):
        sizes = rng.choice([0, 1, 40, 300, 3000], count, p=[0.1, 0.1, 0.5, 0.28, 0.02])
        added = {
            f"{part}-{n}": ("ÿ\0" * (n % 3), " ".join(f"wö{w}" for w in rng.zipf(1.5, size)))
            for n, size in enumerate(sizes)
        }
        index.add({"id": id, "title": title, "text": text} for id, (title, text) in added.items())
        rows |= added
    index.add([{"id": "same", "text": "a" * 600_000}])
    rows["same"] = "", "a" * 600_000
    index.delete(["2-7"])
    del rows["2-7"]
    index.compact()
    assert index.info()["segments"] == 1
    assert {id: (index.get(id).title, index.get(id).text) for id in rows} == rows
    assert index.delete(where="title = ''") == sum(not title for title, _ in rows.values())


def test_compacting_leaves_no_word_of_a_deleted_document(index):
    filler = [{"id": n, "text": f"plain words {n} " * 30} for n in range(1000)]
    index.add([*({"id": f"s{n}", "text": "xyzzyplugh " * 100} for n in range(200)), *filler])
    index.delete(where="text LIKE 'xyzzy%'")
    index.compact()
    assert not any(b"zzyplugh" in path.read_bytes() for path in index.path.iterdir())
