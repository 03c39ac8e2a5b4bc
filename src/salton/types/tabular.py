"""Results as a DataFrame, and as a table in a notebook."""

from abc import ABC, abstractmethod
from html import escape
from typing import Any

from salton.errors import missing_extra

_MAX_ROWS = 100
_MAX_CHARACTERS = 300
_ALL = slice(None)


class Tabular(ABC):
    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _columns(self, rows: slice, in_full: bool) -> dict[str, list[Any]]: ...

    @abstractmethod
    def _caption(self) -> str: ...

    def to_columns(self) -> dict[str, list[Any]]:
        """Returns columns by name, which any DataFrame library takes."""
        return self._columns(_ALL, True)

    def to_pandas(self) -> Any:
        try:
            import pandas
        except ImportError as error:
            raise missing_extra("to_pandas", "pandas") from error
        return pandas.DataFrame(self.to_columns())

    def _repr_html_(self) -> str:
        def cell(value: object) -> str:
            text = f"{value:.4g}" if isinstance(value, float) else "" if value is None else value
            return f'<td style="text-align:left">{escape(str(text)[:_MAX_CHARACTERS])}</td>'

        columns = self._columns(slice(_MAX_ROWS), False)
        head = "".join(f'<th style="text-align:left">{escape(name)}</th>' for name in columns)
        rows = "".join(
            f"<tr><th>{rank}</th>{''.join(map(cell, row))}</tr>"
            for rank, row in enumerate(zip(*columns.values(), strict=True), 1)
        )
        more = f"; the first {_MAX_ROWS} of {len(self):,}" * (len(self) > _MAX_ROWS)
        # These classes keep MathJax from typesetting what stands between dollar signs.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">'
            f"<caption>{escape(self._caption())}{more}</caption>"
            f"<thead><tr><th></th>{head}</tr></thead><tbody>{rows}</tbody></table>"
        )
