"""What an agent's tools answer: within a budget, and saying what was cut to fit."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from salton.errors import InputError
from salton.integrations.budget import clipped, members_within, size_of, start_of, to_json
from salton.types.context import Context, ContextPassage
from salton.types.documents import Document, for_json
from salton.types.hits import Hit
from salton.types.location import Location
from salton.types.options import option, options_from
from salton.types.request import CONTEXT_CHARACTERS, AroundRequest, split_context_options
from salton.types.results import Results

if TYPE_CHECKING:
    from salton.api.protocol import SearchIndex

Answer = dict[str, Any]

# Each of a hit's six parts may take one share of the budget, and notes and facets two each.
_SHARES = 16
_SHRINKING = 0.9
_CUT = "what is listed under cut was shortened; fetch it by that name as part"


@dataclass(frozen=True)
class FetchRequest:
    part: str = option(
        "text",
        "What to read.",
        choices=("text", "title", "fields", "location", "headings", "id"),
    )
    start: int = option(0, "The first character to read, from 0.", ge=0)


class Answers:
    def __init__(self, index: "SearchIndex", budget: int, scope: Mapping[str, Any]) -> None:
        """`scope` has the options of that name, which go with every call."""
        self._scope = scope
        self._index, self._budget, self._share = index, budget, budget // _SHARES
        self._long_ids: dict[str, str] = {}

    def search(self, query: str | None, options: Mapping[str, Any]) -> Answer:
        results = self._index.search(query, **options, **self._scope)
        offset = options.get("offset") or 0

        def ending(shown: int, is_cut: bool) -> Answer:
            left = len(results) - shown
            more = f"{left} more did not fit; search again with offset={offset + shown}, k={left}"
            return ({"more": more} if left else {}) | ({"help": _CUT} if is_cut else {})

        answer, hits = self._outline(results), list[Answer]()
        room, is_cut = self._budget - size_of(answer | {"hits": []}), False
        for hit in map(self._hit, results):
            room -= size_of(hit) + 1
            if room < size_of(ending(len(hits) + 1, is_cut or "cut" in hit)):
                break
            hits.append(hit)
            is_cut |= "cut" in hit
        return answer | {"hits": hits} | ending(len(hits), is_cut)

    def context(self, question: str, options: Mapping[str, Any]) -> Answer:
        """A context that is over the budget is built again for less, so that it keeps the best."""
        budget = split_context_options(options)[0]
        unit, size = (
            ("tokens", budget.tokens) if budget.tokens else ("characters", budget.characters)
        )
        ask: Callable[..., Context] = partial(
            self._index.context, question, **options, **self._scope
        )
        return self._fitted(lambda size: ask(**{unit: size}), size or CONTEXT_CHARACTERS)

    def around(self, id: str, options: Mapping[str, Any]) -> Answer:
        request = options_from(AroundRequest, options)
        ask = partial(self._index.around, self._long_ids.get(id, id), **options, **self._scope)
        return self._fitted(
            lambda most: ask(before=min(request.before, most), after=min(request.after, most)),
            max(request.before, request.after, 1),
        )

    def fetch(self, id: str, options: Mapping[str, Any]) -> Answer:
        request = options_from(FetchRequest, options)
        if (document := self._get(self._long_ids.get(id, id))) is None:
            raise InputError(f"no document has the id {id[:200]!r}; take one from a new search")
        part, start, location = request.part, request.start, document.location
        if location and part == "text":
            location = location.at(document.text, start)
        value = (_parts_of(document, location) | {"text": document.text})[part]
        whole = value if isinstance(value, str) else to_json(value)
        if start > len(whole):
            raise InputError(f"start is {start:,}, but the {part} has {len(whole):,} characters")
        summary = self._summary(document, location)

        def page(content: str) -> Answer:
            end = start + len(content)
            span = {"part": part, "start": start, "end": end, "length": len(whole)}
            answer = summary | span | {"content": content}
            if end < len(whole):
                answer["more"] = f"the {part} goes on; fetch again with part={part}, start={end}"
            return answer | ({"help": _CUT} if "cut" in summary else {})

        # The end, which is spelt twice, may have more digits than the start.
        room = self._budget - size_of(page("")) - 2 * len(str(len(whole)))
        return page(start_of(whole[start : start + room], room))

    def _get(self, id: str) -> Document | None:
        if not self._scope:
            return self._index.get(id)
        found = self._index.search(where="id = ?", params=[id], **self._scope)
        return found[0].document if found else None

    def _fitted(self, build: Callable[[int], Context], asked: int) -> Answer:
        size = min(asked, self._budget)
        while size:
            context = build(size)
            answer = {"text": context.text, "sources": list(map(self._source, context.passages))}
            answer |= self._remarks(context)
            if size < asked:
                answer["more"] = "less was taken than was asked for, so that the answer fits"
            if size_of(answer) <= self._budget:
                return answer
            size = int(size * min(_SHRINKING, self._budget / size_of(answer)))
        raise InputError(
            "the hit alone is too long for one answer; give start and end, or fetch it"
        )

    def _source(self, passage: ContextPassage) -> Answer:
        id, place = passage.id, passage.location
        source = {
            "mark": passage.mark,
            "id": id if size_of(id) <= self._share else self._stand_in(id),
        }
        source |= {"start": passage.start, "end": passage.end}
        return source | ({"location": clipped(str(place), self._share)} if place else {})

    def _remarks(self, found: Results | Context) -> Answer:
        remarks: Answer = {}
        if found.corrected:
            remarks["corrected"] = clipped(found.corrected, self._share)
        if found.reason:
            remarks["reason"] = clipped(found.reason, self._share)
        if found.abstained:
            remarks["abstained"] = True
        if found.notes:
            room = 2 * self._share // len(found.notes)
            remarks["notes"] = [clipped(note, room) for note in found.notes]
        return remarks

    def _outline(self, results: Results) -> Answer:
        low, high = results.score_range
        outline: Answer = {
            "mode": results.mode,
            "score_name": results.score_name,
            "score_meaning": f"from {low:g} to {high:g}, higher is better; not a confidence",
        }
        outline |= self._remarks(results)
        if results.total is not None:
            outline["total"] = results.total
        ranges = {
            f"{name} by range": {str(own): own.count for own in counts}
            for name, counts in (results.ranges or {}).items()
        }
        return outline | self._facets({**(results.facets or {}), **ranges})

    def _facets(self, facets: Mapping[str, Mapping[Any, int]]) -> Answer:
        if not facets:
            return {}
        room = 2 * self._share // len(facets)
        shown = {}
        for name, counts in facets.items():
            commonest = islice(counts.items(), room)
            spelt = {str(for_json(value)): count for value, count in commonest}
            shown[name] = members_within(spelt, room - size_of(name) - 3)
        shown = members_within(shown, 2 * self._share)
        if left := sum(map(len, facets.values())) - sum(map(len, shown.values())):
            advice = f"{left} rare or long values did not fit; count fewer fields, or add a filter"
            return {"facets": shown, "more_facets": advice}
        return {"facets": shown}

    def _hit(self, hit: Hit) -> Answer:
        scores = {"score": hit.score, "probability": hit.probability}
        return {
            **self._summary(hit.document, hit.location),
            **{name: float(f"{score:.6g}") for name, score in scores.items() if score is not None},
            "snippet": clipped(hit.snippet.text, self._share),
            "snippet_start": hit.snippet.start,
            "text_length": len(hit.text),
        }

    def _summary(self, document: Document, location: Location | None) -> Answer:
        parts = {name: value for name, value in _parts_of(document, location).items() if value}
        summary: Answer = {
            name: (clipped if isinstance(value, str) else members_within)(value, self._share)
            for name, value in parts.items()
        }
        cut = [name for name in parts if summary[name] != parts[name]]
        if "id" in cut:
            summary["id"] = self._stand_in(document.id)
        return summary | ({"cut": cut} if cut else {})

    def _stand_in(self, id: str) -> str:
        """An id may be longer than a whole answer, and must still lead to its document."""
        digest = hashlib.blake2b(id.encode(), digest_size=8).hexdigest()
        short = clipped(id, 80) + digest
        self._long_ids[short] = id
        return short


def _parts_of(document: Document, location: Location | None) -> dict[str, Any]:
    return {
        "id": document.id,
        "title": document.title,
        "location": str(location) if location else "",
        "headings": " > ".join(location.headings) if location else "",
        "fields": for_json(document.fields),
    }
