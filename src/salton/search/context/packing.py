"""Fills a budget with the best sentences, and joins those that are neighbours into passages."""

from collections.abc import Callable, Container
from itertools import groupby

import numpy as np

from salton.kernels.arrays import Array
from salton.runtime.budget import spend
from salton.search.context.neighbours import place_in_file
from salton.search.context.sentences import Sentence, Source
from salton.types.context import SEPARATOR, Context, ContextPassage, heading_of

_MAX_MISSES = 20  # After this many sentences that do not fit, the budget counts as full.
_LONG_MARK = 99


class Packer:
    def __init__(
        self,
        sources: list[Source],
        sentences: list[Sentence],
        size_of: Callable[[str], int],
        budget: int,
        wanted_in: Callable[[str], list[str]],
    ) -> None:
        """`wanted_in` gives a text's terms that the query has."""
        self._subjects = [frozenset(wanted_in(source.document.title)) for source in sources]
        self._sources, self._sentences = sources, sentences
        # A tokenizer may add tokens of its own to every text.
        self._size_of, self._budget, self._added = size_of, budget, size_of("")

    def passages(self, scores: Array) -> list[ContextPassage]:
        order = np.argsort(-scores, kind="stable").tolist()
        # The search's first hit always has a say, and its best sentence is dropped last.
        lead = next(at for at in order if not self._sentences[at].source)
        order.remove(lead)
        if self._cost(lead, set()) > self._budget and (passages := self._cut(lead)):
            return passages
        picked = self._picked([lead, *order])
        # Tokens do not quite add up, so the whole is counted too.
        while (excess := self._excess(passages := self._joined(picked))) > 0 and picked[1:]:
            while excess > 0 and picked[1:]:
                excess -= max(1, self._size_of(self._text(picked.pop())))
        return passages if self._excess(passages) <= 0 else self._cut(lead)

    def _picked(self, order: list[int]) -> list[int]:
        picked, seen, left, misses = dict[int, None](), set[object](), self._budget, 0
        repeats = []
        for at in order:
            spend()
            if (key := self._key(at)) is None or key in seen:
                repeats.append(at)
                continue
            cost = self._cost(at, picked)
            # Once the budget is nearly spent, the rest goes on passages that are there already.
            if cost <= left and (not (misses and picked) or self._neighbours(at, picked)):
                picked[at], left = None, left - cost
                seen.add(key)
            elif (misses := misses + (cost > left)) > _MAX_MISSES:
                break
        # A line that a document repeats itself, as code does, is not cut out of a passage.
        own = {(self._sentences[at].source, self._key(at)) for at in picked}
        for at in repeats:
            is_own = self._key(at) is None or (self._sentences[at].source, self._key(at)) in own
            if is_own and self._neighbours(at, picked) == 2 and self._cost(at, picked) <= left:
                picked[at], left = None, left - self._cost(at, picked)
        return list(picked)

    def _key(self, at: int) -> object:
        """Repeats have the same key. Words say something else under a title that is asked about."""
        source, text = self._sentences[at].source, self._text(at)
        document = self._sources[source].document
        # A short text may say little without its title.
        words = f"{document.title * (text == document.text)} {text}".casefold().split()
        return (" ".join(words), self._subjects[source]) if words else None

    def _cost(self, at: int, picked: Container[int]) -> int:
        """A sentence starts a passage, extends one, or joins two and so spares a heading."""
        title = self._sources[self._sentences[at].source].document.title
        heading = self._size_of(SEPARATOR + heading_of(_LONG_MARK, title)) - self._added
        return (
            self._size_of(self._text(at))
            - self._added
            + (1 - self._neighbours(at, picked)) * heading
        )

    def _neighbours(self, at: int, picked: Container[int]) -> int:
        source = self._sentences[at].source
        return sum(n in picked and self._sentences[n].source == source for n in (at - 1, at + 1))

    def _text(self, at: int) -> str:
        source, start, end = self._sentences[at]
        return self._sources[source].document.text[start:end]

    def _joined(self, picked: list[int]) -> list[ContextPassage]:
        """The best file or document comes first, and its passages are in reading order."""
        places = [place_in_file(source.document) for source in self._sources]
        wholes = dict.fromkeys(places[self._sentences[at].source][0] for at in picked)
        ranks = {whole: rank for rank, whole in enumerate(wholes)}
        runs = []
        each = enumerate(sorted(picked))
        for (source, _), run in groupby(
            each, lambda n: (self._sentences[n[1]].source, n[1] - n[0])
        ):
            spans = [self._sentences[at] for _, at in run]
            whole, number = places[source]
            runs.append((ranks[whole], number, spans[0].start, spans[-1].end, source))
        return [self._passage(mark, *run[2:]) for mark, run in enumerate(sorted(runs), 1)]

    def _passage(self, mark: int, start: int, end: int, source: int) -> ContextPassage:
        document, score, *_ = self._sources[source]
        return ContextPassage.of(mark, document, start, end, score)

    def _excess(self, passages: list[ContextPassage]) -> int:
        return self._size_of(Context(passages).text) - self._budget

    def _cut(self, at: int) -> list[ContextPassage]:
        """Returns as many words of one sentence as fit."""
        source, start, end = self._sentences[at]
        text = self._sources[source].document.text
        while self._excess(passages := [self._passage(1, start, end, source)]) > 0:
            space = text.rfind(" ", start, end)
            if (end := space if space > start else end - 1) <= start:
                return []
        return passages
