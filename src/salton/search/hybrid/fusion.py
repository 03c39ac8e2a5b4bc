"""The hybrid score of the candidates: the best `DEPTH` by BM25 and the best by cosine.

It is 1 and a sum of parts, each 0 or more. The first four are in standard deviations among the
candidates. The next two come from reading the best of them. The last two are likeness to the
candidates that lead by then.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from salton.kernels.arrays import Array
from salton.search.hybrid.likeness import alike_of, products, summary
from salton.search.hybrid.reading import Reading
from salton.types.explanation import ScorePart
from salton.types.request import SearchRequest

DEPTH = 50
RRF_OFFSET = 60
# BM25+ (Lv and Zhai, 2011) adds 1 to a term's weight, where it runs to k1 + 1 and not to 1.
PRESENCE = 0.4
# This has each part's weight, and what it weighs.
_PARTS = {
    "keywords": (1.0, "BM25+"),
    "rare terms": (0.6, "BM25+ by idf among the candidates"),
    "meaning": (1.55, "cosine above the lowest"),
    "contrast": (0.7, "the same, less what the candidates share,"),
    "spelling": (2.5, "share of the query's runs of four letters"),
    "codes": (3.6, "share of its codes, however punctuated,"),
    "feedback": (3.5, "likeness to the best hits"),
    "neighbours": (0.3, "lead of the candidates like it"),
}
# Scores that are nearly equal are not stretched apart.
_MIN_SPREAD = 0.1
# Code shares few words with a question about it, and its near copies are seldom all answers.
_MEANING_IN_CODE, _FEEDBACK_IN_CODE = 5.0, 0.5
_FLUENCY_POWER, _LEAD_POWER = 2.2, 0.2
# A candidate's say in feedback falls by e for each so many standard deviations below the best.
_TEMPERATURE = 0.5
# Each candidate also has a neighbour of this weight and of mean score, in case it has no other.
_PRIOR = 0.05

Part = tuple[Array, Callable[[int], str]]  # each candidate's share, and the arithmetic of one


class Candidates(NamedTuple):
    """One without a vector has a cosine of minus infinity, and zeros."""

    shares: Array  # of BM25+, with a row for each term and a column for each candidate
    cosines: Array
    vectors: Array
    query: Array
    fluency: float  # of the model, in the query's language
    read: Callable[[Array], Reading]  # It is given the candidates' scores so far.


class Fused(NamedTuple):
    formula: str
    parts: dict[str, Part]

    def scores(self) -> Array:
        return _sum(self.parts)

    def parts_of(self, at: int) -> list[ScorePart]:
        return [ScorePart(name, float(v[at]), words(at)) for name, (v, words) in self.parts.items()]


def fuse(candidates: Candidates, request: SearchRequest) -> Fused:
    shares, cosines, count = candidates.shares, candidates.cosines, len(candidates.cosines)
    by_words, by_meaning = 2 * (1 - request.dense_weight), 2 * request.dense_weight
    bm25 = shares.sum(axis=0)
    # A term that most candidates have tells little between them, however rare it is elsewhere.
    local_idf = np.log1p(count / (np.count_nonzero(shares, axis=1) + 0.5))
    rare = (shares * local_idf[:, None]).sum(axis=0)
    keyword_scale, keyword_lead = _standardised(bm25, _MIN_SPREAD)

    rises = _rises(cosines, cosines > -np.inf)
    reading = candidates.read(
        by_words * keyword_scale * bm25 + by_meaning * _standardised(rises)[0] * rises
    )
    # A short text is near every vague query, so a model has no say on a bare one.
    has_meaning = (cosines > -np.inf) & ~reading.is_bare
    rises = _rises(cosines, has_meaning)
    alike, contrasts = alike_of(candidates.vectors, has_meaning, candidates.query)
    contrasts = _rises(contrasts, has_meaning)
    meaning_scale, meaning_lead = _standardised(rises)
    if by_words:
        by_meaning *= _trust(candidates.fluency, meaning_lead, keyword_lead)
        by_meaning *= _MEANING_IN_CODE**reading.code

    parts: dict[str, Part] = {}

    def add(name: str, values: Array, scale: float) -> None:
        weight, what = _PARTS[name]
        scale *= weight
        parts[name] = values * scale, lambda at: f"{what} {values[at]:.4f} × {scale:.4f}"

    add("keywords", bm25, by_words * keyword_scale)
    add("rare terms", rare, by_words * _standardised(rare, _MIN_SPREAD)[0])
    add("meaning", rises, by_meaning * meaning_scale)
    add("contrast", contrasts, by_meaning * _standardised(contrasts)[0])
    add("spelling", reading.spelling, by_words)
    add("codes", reading.codes, by_words)

    first = _sum(parts)
    best, _, spread = summary(first)
    say = np.exp((first - best) / ((spread or 1) * _TEMPERATURE))
    feedback = request.feedback * _FEEDBACK_IN_CODE**reading.code
    add("feedback", _rises(products(alike, say / say.sum()), has_meaning), feedback * (spread or 1))
    around = _neighbours_lead(alike, first + parts["feedback"][0])
    add("neighbours", _rises(around, has_meaning), min(feedback, 1))

    candidate: Part = np.ones(count), lambda at: _why_a_candidate(cosines[at], reading.is_bare[at])
    formula = (
        f"BM25+ (BM25, and {PRESENCE} · idf for each shared term) and cosine, each scaled by its "
        f"spread among {count} candidates"
    )
    return Fused(
        formula, {"candidate": candidate, **_reweighted(parts, request.part_weights or {})}
    )


def _standardised(values: Array, min_spread: float = 0.0) -> tuple[float, float]:
    """Returns what turns values into standard deviations, and the best one's lead in those."""
    best, lead, spread = summary(values)
    scale = 1 / (max(spread, min_spread * best) or 1)
    return scale, lead * scale


def _rises(values: Array, counted: Array) -> Array:
    return np.where(counted, values - values.min(initial=1e9, where=counted), 0.0)


def _trust(fluency: float, meaning_lead: float, keyword_lead: float) -> float:
    """A model has less to say where it spells out a query's words, or where BM25's best stands
    out more than its own: it may not know the language, or the query is an exact name.
    """
    lead = min(1, meaning_lead / keyword_lead) if keyword_lead > 0 else 1
    return float(fluency**_FLUENCY_POWER * lead**_LEAD_POWER)


def _neighbours_lead(alike: Array, scores: Array) -> Array:
    bonds, leads = np.maximum(alike, 0) ** 2, scores - scores.mean()
    own = bonds.diagonal()  # It is taken out after the sum, so that copies get the same bits.
    around: Array = products(bonds, leads) - own * leads
    return around / (products(bonds, np.ones(len(own))) - own + _PRIOR)  # type: ignore[no-any-return]


def _reweighted(parts: dict[str, Part], factors: Mapping[str, float]) -> dict[str, Part]:
    def scaled(part: Part, factor: float) -> Part:
        return part[0] * factor, lambda at: f"{part[1](at)} × {factor:g}"

    return parts | {name: scaled(parts[name], factor) for name, factor in factors.items()}


def _sum(parts: dict[str, Part]) -> Array:
    return np.asarray(sum(values for values, _ in parts.values()))


def _why_a_candidate(cosine: float, is_bare: bool) -> str:
    why = f"in the best {DEPTH} by BM25 or by cosine"
    if is_bare:
        return f"{why}; it is only a heading or a page number, so only its words count"
    return why if cosine > -np.inf else f"{why}; it has no text to embed"


def fuse_ranks(docs: Array, lists: list[Array], dense_weight: float) -> Fused:
    """Reciprocal rank fusion (Cormack, Clarke and Büttcher, 2009)."""

    def part(listed: Array, weight: float) -> tuple[Array, Callable[[int], str]]:
        ranks = (docs[:, None] == listed) @ np.arange(1, len(listed) + 1)

        def in_words(at: int) -> str:
            if not ranks[at]:
                return f"not in its best {DEPTH}"
            return f"{weight:g} / ({RRF_OFFSET} + rank {ranks[at]})"

        return np.where(ranks > 0, weight / (RRF_OFFSET + ranks), 0), in_words

    weights = {"keywords": 2 * (1 - dense_weight), "meaning": 2 * dense_weight}
    weights["promoted"] = min(filter(None, weights.values()))  # Only a phrase gives a third list.
    sides = zip((name for name in weights if weights[name]), lists, strict=False)
    parts = {name: part(listed, weights[name]) for name, listed in sides}
    return Fused("the reciprocals of its ranks by BM25 and by cosine", parts)
