"""Dataclasses of options, from which keyword arguments, flags and JSON members are all drawn."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cache, cached_property
from numbers import Integral, Real
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, get_args

from salton.errors import InputError, suggest

Options = TypeVar("Options")
Schema = dict[str, Any]

_HUGE = 2**60  # It is as good as any larger number, and it fits in a kernel's integer.
_NOUNS = {
    "integer": "whole number",
    "boolean": "bool",
    "array": "list",
    "object": "mapping",
}


@dataclass(frozen=True)
class Parameter:
    """A named value from a caller. msgspec checks it by its annotation, and describes it."""

    name: str
    annotation: Any

    @cached_property
    def schema(self) -> Schema:
        import msgspec  # It loads on first use, so that `import salton` stays light.

        return msgspec.json.schema(self.annotation)

    def checked(self, value: Any) -> Any:
        import msgspec

        with suppress(msgspec.ValidationError, UnicodeError):
            converted = msgspec.convert(value, self.annotation)
            if converted == converted:  # NaN differs from itself, and no bound need stop it.
                return converted
        name, schema = self.name, self.schema
        if "enum" in schema:
            raise InputError(f"unknown {name} {value!r:.60}; {suggest(str(value), schema['enum'])}")
        raise InputError(f"{name} must be a {_in_words(schema)}, not {value!r:.60}")


def option(default: object, text: str, choices: tuple[str, ...] = (), **bounds: float) -> Any:
    """Declares an option of the field's type. `bounds` are msgspec's, such as `ge` and `le`."""
    return field(default=default, metadata={"help": text, "choices": choices, "bounds": bounds})


@cache
def parameters_of(kind: Any) -> dict[str, Parameter]:
    """Returns the fields that `option` declares. The others hold objects that only Python has."""
    from msgspec import Meta

    found = {}
    for each in fields(kind):
        if rules := each.metadata:
            base: Any = get_args(each.type)[0] if isinstance(each.type, UnionType) else each.type
            shown: Schema = {"default": each.default} if each.default else {}
            if choices := rules["choices"]:
                base, shown = Literal[choices], shown | {"type": "string"}
            meta = Meta(description=rules["help"], extra_json_schema=shown, **rules["bounds"])
            found[each.name] = Parameter(each.name, Annotated[base, meta])
    return found


def options_from(kind: type[Options], given: Mapping[str, Any]) -> Options:
    """Checks keyword arguments. None stands for the default."""
    known, parameters = kind.__dataclass_fields__, parameters_of(kind)  # type: ignore[attr-defined, arg-type]
    values = {}
    for name, value in given.items():
        if name not in known:
            raise InputError(f"unknown option {name!r}; {suggest(name, known)}")
        if isinstance(value, str) and known[name].default == ():
            value = [value]
        if value is not None:
            values[name] = parameters[name].checked(_plain(value)) if name in parameters else value
    return kind(**values)


def texts_of(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str) or not isinstance(texts, Iterable):
        raise InputError(f"expected a list of strings, not one {type(texts).__name__}")
    listed = list(texts)
    for text in listed:
        if not isinstance(text, str):
            raise InputError(f"expected a string, not a {type(text).__name__}")
    return listed


def _plain(value: Any) -> Any:
    """Turns other numbers, such as NumPy's, into Python's own, since msgspec takes only those."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {key: _plain_member(each) for key, each in value.items()}
    if isinstance(value, bool) or not isinstance(value, Real):
        return value
    return min(max(int(value), -_HUGE), _HUGE) if isinstance(value, Integral) else float(value)


def _plain_member(value: Any) -> Any:
    if isinstance(value, list | tuple | range):
        return list(map(_plain_member, value))
    return value.tolist() if hasattr(value, "tolist") else value


def _in_words(schema: Schema, plural: str = "") -> str:
    if "anyOf" in schema:
        return " or ".join(map(_in_words, schema["anyOf"]))
    if "enum" in schema:
        return " or ".join(map(repr, schema["enum"]))
    kind: str = schema["type"]
    words = _NOUNS.get(kind, kind) + plural
    for bound, preposition in ("minimum", "from"), ("maximum", "to"):
        if bound in schema:
            words += f" {preposition} {schema[bound]:g}"
    if "maxLength" in schema:
        words += f" within the limit of {schema['maxLength']:,} characters"
    if "type" in schema.get("items", ()) or "anyOf" in schema.get("items", ()):
        words += f" of {_in_words(schema['items'], 's')}"
    if isinstance(members := schema.get("additionalProperties"), dict) and "type" in members:
        words += f" of names to {_in_words(members, 's')}"
    if "maxItems" in schema:
        words += f", and within the limit of {schema['maxItems']:,} items"
    return words
