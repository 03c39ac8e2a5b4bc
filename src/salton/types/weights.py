"""The weights of searchable fields, as callers give them."""

from collections.abc import Mapping
from numbers import Real

from salton.errors import InputError

Weights = Mapping[str, float]

DEFAULT_WEIGHTS: Weights = {"title": 1.0, "text": 1.0}
MIN_WEIGHT, MAX_WEIGHT = 0.001, 1000.0


def checked_weights(name: str, given: object) -> dict[str, float]:
    """`name` is that of the option, for the error."""
    if not isinstance(given, Mapping):
        raise InputError(
            f"{name} maps fields to weights, as in {{'title': 3, 'text': 1}}; not {given!r:.60}"
        )
    for field, weight in given.items():
        if not isinstance(field, str) or field.encode(errors="replace").decode() != field:
            raise InputError(f"{name} takes the names of fields, not {field!r:.60}")
        is_number = isinstance(weight, Real) and not isinstance(weight, bool)
        if not (is_number and (weight == 0 or MIN_WEIGHT <= weight <= MAX_WEIGHT)):
            raise InputError(
                f"in {name}, the weight of {field!r} must be 0 or a number from {MIN_WEIGHT:g} to "
                f"{MAX_WEIGHT:,g}, not {weight!r:.60}"
            )
    return {field: float(weight) for field, weight in given.items()}


def in_words(weights: Weights) -> str:
    return ", ".join(f"{field} {weight:g}" for field, weight in weights.items())
