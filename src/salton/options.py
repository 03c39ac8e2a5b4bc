"""Dataclasses of options, from which both keyword arguments and command-line flags are drawn."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import Field, field
from numbers import Integral, Real
from typing import Any, TypeVar

from salton.errors import InputError, suggest

Options = TypeVar("Options")

_HUGE = 2**60  # as good as any larger number, and fits in a kernel's


def option(default: object, text: str, **rules: object) -> Any:
    """`rules` are `choices`, or a number's `least`, `most` and `whole`. Others hold text."""
    return field(default=default, metadata={"help": text, **rules})


def options_from(kind: type[Options], given: Mapping[str, Any]) -> Options:
    """Keyword arguments, checked. None stands for the default."""
    known = kind.__dataclass_fields__  # type: ignore[attr-defined]
    values = {}
    for name, value in given.items():
        if name not in known:
            raise InputError(f"unknown option {name!r}; {suggest(name, known)}")
        if value is not None:
            values[name] = _checked(name, value, known[name].default, known[name].metadata)
    return kind(**values)


def _checked(name: str, value: Any, default: object, rules: Mapping[str, Any]) -> Any:
    if "choices" in rules:
        if not isinstance(value, str) or value not in rules["choices"]:
            raise InputError(f"unknown {name} {value!r}; {suggest(str(value), rules['choices'])}")
    elif "least" in rules:
        least, most, whole = rules["least"], rules.get("most", math.inf), "whole" in rules
        is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
        if is_number and isinstance(value, Integral):
            value = min(max(int(value), -_HUGE), _HUGE)
        if not (is_number and least <= value <= most):
            span = f" from {least:g}" * (least > -math.inf) + f" to {most:g}" * (most < math.inf)
            raise InputError(f"{name} must be a {'whole ' * whole}number{span}, not {value!r:.60}")
        return int(value) if whole else float(value)
    elif isinstance(default, tuple):
        values = [value] if isinstance(value, str) else value
        if not (isinstance(values, Sequence) and all(isinstance(item, str) for item in values)):
            raise InputError(f"{name} must be a list of strings, not {value!r}")
        return tuple(values)
    elif rules and not isinstance(value, kind := bool if isinstance(default, bool) else str):
        raise InputError(f"{name} must be a {kind.__name__}, not {value!r}")
    return value


def texts_of(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str) or not isinstance(texts, Iterable):
        raise InputError(f"expected a list of strings, not one {type(texts).__name__}")
    listed = list(texts)
    for text in listed:
        if not isinstance(text, str):
            raise InputError(f"expected a string, not a {type(text).__name__}")
    return listed


def option_schema(option: Field[Any]) -> dict[str, Any]:
    """In JSON Schema."""
    rules, default = option.metadata, option.default
    schema: dict[str, Any] = {"type": "boolean" if isinstance(default, bool) else "string"}
    if "choices" in rules:
        schema["enum"] = list(rules["choices"])
    elif "least" in rules:
        ends = {"minimum": rules["least"], "maximum": rules.get("most", math.inf)}
        schema = {name: end for name, end in ends.items() if math.isfinite(end)}
        schema["type"] = "integer" if "whole" in rules else "number"
    elif isinstance(default, tuple):
        schema = {"type": "array", "items": {"type": "string"}}
    return schema | {"description": rules["help"]} | ({"default": default} if default else {})
