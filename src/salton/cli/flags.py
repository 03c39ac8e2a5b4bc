"""Command-line flags from the dataclasses that define the options."""

import json
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click

from salton.types.options import parameters_of
from salton.types.request import Untyped
from salton.types.space import DEFAULT_RERANKER
from salton.types.sync_options import SyncOptions

Command = TypeVar("Command", bound=Callable[..., Any])

_NUMBERS = {"integer": int, "number": float}
_AFTER_WEIGHT = re.compile(r"(=-?[\d.]+), *")

index_argument = click.argument("path", metavar="INDEX", type=click.Path(path_type=Path))
json_flag = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
csv_flag = click.option(
    "--csv", "as_csv", is_flag=True, help="Print CSV that is safe in a spreadsheet."
)
timeout_flag = click.option(
    "--timeout", default=60.0, help="Seconds to wait for another writer. Default: 60."
)
reranker_flag = click.option(
    "--reranker", default=DEFAULT_RERANKER, help=f"For --rerank. Default: {DEFAULT_RERANKER}."
)
language_flag = click.option(
    "--language", help="For stems and stop words: english (default), porter, german, …, or none."
)
ray_flag = click.option(
    "--ray", metavar="ADDRESS", help="Run on Ray: auto, HOST:PORT, or local to start one here."
)
device_flag = click.option("--device", default="cpu", help="Where the model runs: cpu, cuda, …")


def embedder_flags(command: Command) -> Command:
    command = click.option(
        "--embedder",
        metavar="MODULE:ATTRIBUTE",
        help="Embed with a salton.Embedder, a LangChain Embeddings or a function of yours.",
    )(command)
    command = click.option(
        "--service-option",
        multiple=True,
        metavar="NAME=VALUE",
        callback=lambda _context, _flag, given: values_in(given),
        help="A setting of --service, such as concurrency=8. Repeat it for each.",
    )(command)
    return click.option(
        "--service",
        metavar="URL",
        help="Embed at this OpenAI-compatible service, with any key in SALTON_EMBEDDING_KEY.",
    )(command)


def model_flag(command: Command) -> Command:
    return click.option(
        "--model",
        help="A name on the Hugging Face Hub or at --service, a folder, or none. "
        "Default: by --language.",
    )(embedder_flags(command))


def param_flag(command: Command, filters: Sequence[str] = ("where", "scope")) -> Command:
    for name in reversed(filters):
        flag = "param" if name == "where" else f"{name}-param"
        command = click.option(
            f"--{flag}",
            f"{flag.replace('-', '_')}s",
            multiple=True,
            type=Untyped,
            metavar="VALUE",
            help=f"The value for the next ? in --{name}.",
        )(command)
    return command


def weights_in(given: Sequence[str]) -> dict[str, float] | None:
    """Reads FIELD=WEIGHT, where a comma may follow each weight, and a field alone weighs 1."""
    weights = {}
    for spelt in (part for each in given for part in _AFTER_WEIGHT.sub("\\1\0", each).split("\0")):
        name, equals, weight = spelt.rpartition("=")
        try:
            weights[name if equals else spelt] = float(weight) if equals else 1.0
        except ValueError:
            raise click.BadParameter(f"{spelt!r} is not FIELD=WEIGHT, such as title=3.") from None
    return weights or None


def weights_flag(flag: str, text: str) -> Callable[[Command], Command]:
    return click.option(
        flag,
        multiple=True,
        metavar="FIELD=WEIGHT",
        callback=lambda _context, _flag, given: weights_in(given),
        help=f"{text} Repeat it for each field.",
    )


def _values_flag(is_list: bool, flag: str, text: str) -> Callable[[Command], Command]:
    def read(_context: object, _flag: object, given: Sequence[str]) -> dict[str, Any] | None:
        values = values_in(given, _listed if is_list else _tag if flag == "--fields" else _typed)
        return values or None

    metavar = "FIELD=" + ("A,B,…" if is_list else "VALUE")
    text = f"{text} Repeat it for each field."
    return click.option(flag, multiple=True, metavar=metavar, callback=read, help=text)


def _typed(text: str) -> Any:
    """Reads a number, a truth value, null, a list or "quoted text" as JSON. The rest is text."""
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text


def _tag(text: str) -> Any:
    """A tag is a name, so 1.1 and 1.10 must not become one number."""
    return text if type(value := _typed(text)) in (int, float) else value


def _listed(text: str) -> list[Any]:
    return [_typed(member.strip()) for member in text.split(",")]


def values_in(given: Sequence[str], read: Callable[[str], Any] = _typed) -> dict[str, Any]:
    """Reads each FIELD=VALUE."""
    for spelt in (spelt for spelt in given if "=" not in spelt):
        raise click.BadParameter(f"{spelt!r} is not FIELD=VALUE.")
    return {name: read(value) for name, value in (spelt.split("=", 1) for spelt in given)}


def source_flags(command: Command) -> Command:
    text = "A field to search, and its weight, in place of the title, the text and those picked."
    return flags_of(SyncOptions)(weights_flag("--searchable", text)(command))


def take_source_options(given: dict[str, Any]) -> dict[str, Any]:
    searchable = given.pop("searchable")
    return take(SyncOptions, given) | ({"searchable": searchable} if searchable else {})


def flags_of(options: Any, without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Each flag that is not given arrives as None."""

    def decorate(command: Command) -> Command:
        for name, parameter in reversed(parameters_of(options).items()):
            schema, flag = parameter.schema, name.replace("_", "-")
            if name in without:
                continue
            if (kind := schema["type"]) == "object":
                values = schema.get("additionalProperties", {}).get("type")
                make = (
                    weights_flag if values == "number" else partial(_values_flag, values == "array")
                )
                command = make(f"--{flag}", schema["description"])(command)
                continue
            shown = f" Default: {schema['default']}." if "default" in schema else ""
            if kind == "boolean" and getattr(options, name) is None:
                switch = click.option(
                    f"--{flag}/--no-{flag}", default=None, help=schema["description"]
                )
                command = switch(command)
                continue
            command = click.option(
                f"-{flag}" if flag == "k" else f"--{flag}",
                type=click.Choice(schema["enum"]) if "enum" in schema else _NUMBERS.get(kind),
                multiple=kind == "array",
                # With False, Click would take a value such as -price for a flag.
                is_flag=kind == "boolean" or None,
                help=schema["description"] + shown,
            )(command)
        return command

    return decorate


def runtime_flags(command: Command) -> Command:
    return device_flag(click.option("--threads", type=int, help="Default: every core.")(command))


def take(options: Any, given: dict[str, Any]) -> dict[str, Any]:
    """Remove a dataclass's flags from `given`, and return those that were used."""
    taken = {field.name: given.pop(field.name, None) for field in fields(options)}
    return {name: value for name, value in taken.items() if value not in (None, ())}
