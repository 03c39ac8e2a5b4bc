"""Options are checked, and described, from their one declaration."""

import enum
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

import salton
from salton.types.options import options_from, parameters_of


class Mode(enum.StrEnum):
    KEYWORDS = "bm25"


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("k", np.int8(2), 2),
        ("k", 10**40, 2**60),
        ("k1", Fraction(1, 2), 0.5),
        ("b", np.float32(0.5), 0.5),
        ("b", 1, 1.0),
        ("min_score", -np.inf, -np.inf),
        ("mode", Mode.KEYWORDS, "bm25"),
        ("facets", "year", ("year",)),
    ],
)
def test_a_value_becomes_the_options_own_type(name, given, expected):
    value = getattr(options_from(salton.SearchRequest, {name: given}), name)
    assert value == expected and isinstance(value, type(expected))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_score": np.nan}, "min_score must be a number"),
        ({"b": 2}, "b must be a number from 0 to 1, not 2"),
        ({"explain": 1}, "explain must be a bool"),
        ({"facets": [1]}, "facets must be a list of strings"),
        ({"mode": "\ud800"}, "unknown mode"),
    ],
)
def test_a_refusal_says_what_would_do(options, message):
    with pytest.raises(salton.InputError, match=message):
        options_from(salton.SearchRequest, options)


def test_the_schema_has_the_type_the_choices_and_the_default():
    schema = parameters_of(salton.SearchRequest)["fusion"].schema
    assert (schema["type"], schema["default"]) == ("string", "scores")
    assert set(schema["enum"]) == {"scores", "rrf"}


def test_importing_salton_loads_no_heavy_library():
    code = "import salton, sys; print({'msgspec', 'numba', 'numpy', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
