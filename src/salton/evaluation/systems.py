"""The systems to compare: modes of indexes, and other systems' runs."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from salton.errors import InputError
from salton.evaluation.inputs.files import is_path
from salton.evaluation.inputs.records import as_number
from salton.evaluation.options import EvalOptions
from salton.evaluation.target import SearchTarget
from salton.types.learned import tuned_settings
from salton.types.options import options_from, parameters_of
from salton.types.request import VECTOR_MODES, SearchRequest
from salton.types.space import Vectors, VectorSpace


class System(NamedTuple):
    """One way to search an index."""

    name: str
    target: SearchTarget
    info: Mapping[str, Any]
    options: dict[str, Any]
    is_other: bool  # whether of another index than the one that is evaluated

    @property
    def tuned(self) -> dict[str, Any]:
        """The settings that `tune` saved, where the options leave them in force."""
        settings = tuned_settings(
            self.info["learned"], self.info["model"], self.info["searchable"], self.options["mode"]
        )
        return {name: value for name, value in settings.items() if name not in self.options}

    def takes(self, vectors: Vectors) -> bool:
        """Beside vectors for one index, another may embed the text with a model of its own."""
        space = self.info["model"]
        embeds = space and VectorSpace(**space).embeds_text and space["model"] != vectors.model
        return self.options["mode"] in VECTOR_MODES and not embeds


def systems_of(
    index: SearchTarget, modes: Sequence[str], options: EvalOptions, shared: Mapping[str, Any]
) -> list[System]:
    """Returns the systems to compare, with the index's own first."""
    systems = []
    others = named(options.indexes, "indexes", lambda other: Path(other.info()["path"]))
    for prefix, each in [("", index), *((f"{name}:", other) for name, other in others.items())]:
        if not hasattr(each, "search"):
            raise InputError(f"indexes takes open indexes, not {each!r}; use salton.open")
        target, info = SearchTarget.of(each), each.info()
        for mode in dict.fromkeys(modes or _default_modes(info, options.vectors)):
            own = {**shared, **_options_in(mode)}
            systems.append(System(prefix + mode, target, info, own, bool(prefix)))
    return systems


def named(given: Any, what: str, path_of: Callable[[Any], Path]) -> dict[str, Any]:
    """Takes a mapping by name, or a list whose members are named after their files."""
    if given is None or isinstance(given, Mapping):
        return {str(name): member for name, member in (given or {}).items()}
    members = list(given) if isinstance(given, Iterable) and not is_path(given) else [given]
    try:
        paths = list(map(path_of, members))
    except (TypeError, AttributeError, KeyError):
        raise InputError(f"give {what} as a mapping by name, such as {{'old': …}}") from None
    stems = Counter(path.stem for path in paths)
    names = (path.stem if stems[path.stem] == 1 else str(path) for path in paths)
    return dict(zip(names, members, strict=True))


def _default_modes(info: Mapping[str, Any], vectors: Vectors | None) -> tuple[str, ...]:
    has_vectors = info["model"] and (VectorSpace(**info["model"]).embeds_text or vectors)
    return ("hybrid", "bm25", "dense") if has_vectors else ("bm25", "tfidf", "jaccard")


def _options_in(name: str) -> dict[str, Any]:
    """Returns the options in a name such as hybrid+rerank+depth=20."""
    mode, *extras = re.split(r"\+(?=[A-Za-z])", name)
    options: dict[str, Any] = {"mode": mode}
    for extra in extras:
        option, equals, text = extra.partition("=")
        option, number = option.replace("-", "_"), as_number(text)
        known = parameters_of(SearchRequest).get(option)
        if known and known.schema["type"] in ("integer", "number") and number is not None:
            options[option] = int(number) if number.is_integer() else number
        else:
            options[option] = {"true": True, "false": False}.get(text, text) if equals else True
    options_from(SearchRequest, options)
    return options
