"""An index's analyser as a plain function, which can be copied and pickled without the index."""

from typing import Any

from salton.analysis.analyzer import Analysis, Analyzer
from salton.types.options import texts_of


class TextAnalyzer:
    def __init__(self, analysis: Analysis, analyzer: Analyzer | None = None) -> None:
        self._analysis, self._analyzer = analysis, analyzer or Analyzer(analysis)

    def __call__(self, text: str) -> list[str]:
        return self._analyzer.terms(*texts_of([text]))

    def __reduce__(self) -> tuple[Any, ...]:
        return TextAnalyzer, (self._analysis,)
