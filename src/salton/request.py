"""How to search: the one list of options that every interface draws on."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, TypeVar

from salton.errors import InputError, suggest

MODES = ("hybrid", "bm25", "tfidf", "jaccard", "dense", "boolean")
WEIGHTINGS = ("sublinear", "raw", "binary", "textbook")
MOST_QUERY_CHARACTERS = 10_000_000

Options = TypeVar("Options")


def _option(default: object, text: str, **rules: object) -> Any:
    return field(default=default, metadata={"help": text, **rules})


@dataclass(frozen=True)
class SearchRequest:
    mode: str | None = _option(
        None, "Default: hybrid where the index has vectors, otherwise bm25.", choices=MODES
    )
    k: int = _option(10, "The most hits to return.", whole=True, least=1)
    offset: int = _option(0, "Skip this many hits first.", whole=True, least=0)
    min_score: float | None = _option(None, "Drop hits that score less.", least=-math.inf)
    where: str | None = _option(None, "A filter on fields, in SQL's spelling: year >= 2020")
    params: Mapping[str, Any] | Sequence[Any] | None = None  # for :name or ? in `where`
    facets: tuple[str, ...] = _option((), "Count the matches by each value of this field.")
    distinct: str | None = _option(None, "At most one hit for each value of this field.")
    k1: float = _option(1.5, "BM25: how long repeats of a term go on adding.", least=0, most=1e6)
    b: float = _option(0.75, "BM25: how much length counts against a document.", least=0, most=1)
    weighting: str = _option("sublinear", "TF-IDF: the weight of a term.", choices=WEIGHTINGS)
    max_features: int | None = _option(
        None, "TF-IDF: use only this many of the most frequent terms.", whole=True, least=1
    )
    query_terms_only: bool = _option(False, "TF-IDF: compare on the query's terms alone.")
    dense_weight: float = _option(0.5, "Hybrid: the embeddings' share.", least=0, most=1)

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not _DEFAULTS[name]:
                _check(name, value)
        if isinstance(self.facets, str):
            object.__setattr__(self, "facets", (self.facets,))


_DEFAULTS = {option.name: option.default for option in fields(SearchRequest)}
_RULES = {option.name: option.metadata for option in fields(SearchRequest)}


def _check(name: str, value: Any) -> None:
    rules = _RULES[name]
    if "choices" in rules:
        if value not in rules["choices"]:
            raise InputError(f"unknown {name} {value!r}; {suggest(str(value), rules['choices'])}")
    elif "least" in rules:
        least, most, whole = rules["least"], rules.get("most", math.inf), "whole" in rules
        is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
        if not (is_number and least <= value <= most):
            span = f" from {least:g}" * (least > -math.inf) + f" to {most:g}" * (most < math.inf)
            raise InputError(f"{name} must be a {'whole ' * whole}number{span}, not {value!r}")
    elif name in ("where", "distinct") and not isinstance(value, str):
        raise InputError(f"{name} must be a string, not {value!r}")
    elif name == "facets" and not (
        isinstance(value, Sequence) and all(isinstance(item, str) for item in value)
    ):
        raise InputError(f"facets must be a list of field names, not {value!r}")


def options_from(kind: type[Options], given: Mapping[str, Any]) -> Options:
    """A dataclass of options from keyword arguments."""
    known = kind.__dataclass_fields__  # type: ignore[attr-defined]
    for name in given.keys() - known.keys():
        raise InputError(f"unknown option {name!r}; {suggest(name, known)}")
    return kind(**given)
