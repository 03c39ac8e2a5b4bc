"""Any history of edits scores exactly like a fresh build, and like the textbook."""

import pytest
import slow_twins
from helpers import own
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

import salton

IDS = st.sampled_from([f"d{n}" for n in range(24)])
WORDS = st.sampled_from(["aa", "ab", "b", "c", "d"])
VECTORS = st.tuples(st.integers(-2, 2), st.integers(-2, 2), st.integers(1, 2))
CONTENTS = st.tuples(st.lists(WORDS, max_size=6), VECTORS, st.none() | st.integers(0, 3))
BATCHES = st.dictionaries(IDS, CONTENTS, min_size=1, max_size=8)
FILTERS = {None: lambda n: True, "n >= 2": lambda n: n in (2, 3), "n IS NULL": lambda n: n is None}


def add(index, documents):
    rows = [{"id": id, "text": " ".join(words), "n": n} for id, (words, _, n) in documents.items()]
    index.add(rows, own([vector for _, vector, _ in documents.values()]))


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.owner = self.index = salton.create(model=None, language="none")
        self.model = {"seed": (["b"], (0, 0, 1), 0)}
        add(self.index, self.model)

    def teardown(self):
        self.owner.close()

    @rule(documents=BATCHES)
    def upsert(self, documents):
        add(self.index, documents)
        self.model |= documents

    @rule(documents=BATCHES)
    def upsert_singly(self, documents):
        for id, content in documents.items():
            self.upsert({id: content})

    @rule(ids=st.lists(IDS, max_size=5))
    def delete(self, ids):
        assert self.index.delete(ids) == len(self.model.keys() & ids)
        self.model = {id: content for id, content in self.model.items() if id not in ids}

    @rule(n=st.integers(0, 3))
    def delete_by_filter(self, n):
        self.index.delete(where="n = ?", params=[n])
        self.model = {id: content for id, content in self.model.items() if content[2] != n}

    @rule(documents=BATCHES, ids=st.lists(IDS, max_size=3), fails=st.booleans())
    def batch(self, documents, ids, fails):
        before = dict(self.model)
        try:
            with self.index.batch():
                self.upsert(documents)
                self.delete(ids)
                if fails:
                    raise KeyboardInterrupt
        except KeyboardInterrupt:
            self.model = before

    @rule()
    def compact(self):
        self.index.compact()
        assert self.index.info()["deleted"] == 0
        assert self.index.info()["segments"] <= 1

    @rule(searches_n=st.booleans())
    def search_other_fields_for_a_while(self, searches_n):
        has_n = searches_n and "n" in self.index.info()["fields"]
        self.index.set_searchable({"id": 1, "text": 2} | ({"n": 1} if has_n else {}))
        self.index.search("d", mode="tfidf")
        self.index.set_searchable(None)

    @rule()
    def reopen(self):
        self.index = salton.open(self.owner.path)

    @invariant()
    def holds_the_documents(self):
        assert len(self.index) == len(self.model)
        assert self.index.info()["segments"] < 8
        for id, (words, _, n) in self.model.items():
            assert (self.index.get(id).text, self.index.get(id).get("n")) == (" ".join(words), n)

    @invariant()
    def ranks_like_the_textbook_and_a_fresh_build(self):
        if not self.model:
            assert self.index.search("b") == []
            return
        terms = {id: words for id, (words, _, _) in self.model.items()}
        vectors = {id: vector for id, (_, vector, _) in self.model.items()}
        query, vector = ["aa", "c", "c", "d"], (1, -1, 2)
        text = " ".join(query)
        expected = {
            mode: getattr(slow_twins, mode)(terms, query) for mode in ("bm25", "tfidf", "jaccard")
        }
        expected["dense"] = slow_twins.cosines(vectors, vector)
        scores = slow_twins.bm25(terms, ["b", "c", "aa", "ab"])
        expected["boolean"] = {
            id: scores[id]
            for id, words in terms.items()
            if "b c" in " ".join(words).replace("ab", "x")
            or ({"aa", "ab"} & set(words) and "d" not in words)
        }
        searches = {mode: {"query": text} for mode in ("bm25", "tfidf", "jaccard")}
        searches["dense"] = {"vector": own(vector)}
        searches["hybrid"] = {"query": text, "vector": own(vector)}
        searches["boolean"] = {"query": '"b c" OR (a* AND NOT d)'}

        with salton.create(model=None, language="none") as fresh:
            add(fresh, dict(sorted(self.model.items(), reverse=True)))
            has_field = "n" in fresh.info()["fields"]
            for where, passes in FILTERS.items():
                for mode, search in searches.items():
                    results = self.index.search(**search, mode=mode, where=where, k=5)
                    if has_field or not where:
                        assert results == fresh.search(**search, mode=mode, where=where, k=5)
                    if mode == "hybrid":
                        assert all(passes(self.model[id][2]) for id in results.ids)
                        continue
                    kept = {id: s for id, s in expected[mode].items() if passes(self.model[id][2])}
                    slow_twins.assert_top(results, kept, 5, 2e-7 if mode == "dense" else 1e-12)


History.TestCase.settings = settings(max_examples=25, stateful_step_count=25)
TestHistory = pytest.mark.slow(History.TestCase)


def test_a_failed_change_inside_a_batch_undoes_only_itself(index):
    with index.batch():
        index.add([{"id": "a", "text": "kept"}])
        with pytest.raises(salton.InputError):
            index.add([{"id": "a", "text": "lost"}, {"id": "b"}, {"id": "b"}])
        assert len(salton.open(index.path)) == 0
    assert (len(index), index.get("a").text) == (1, "kept")


def test_info(index):
    index.add(
        {"id": str(n), "text": "x", "year": n, **({"rare": "x"} if n == 0 else {})}
        for n in range(9)
    )
    index.delete(["0"])
    info = index.info()
    assert (info["documents"], info["deleted"], info["corpus_version"]) == (8, 1, 2)
    assert (info["fields"], info["model"]) == ({"year": ["integer"]}, None)
    assert info["analyzer"]["language"] == "english"
    index.compact()
    index.delete(["absent"])
    assert index.info()["corpus_version"] == 2
    assert index.info()["bytes"] == sum(f.stat().st_size for f in index.path.glob("*.segment"))
