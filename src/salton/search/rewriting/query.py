"""A query after rewriting."""

from typing import NamedTuple

from salton.lexical.unions import Expansion

MAX_CHARACTERS = 10_000  # A longer text is searched for as it is.


class Query(NamedTuple):
    text: str  # with its corrections
    terms: list[str]
    expansions: tuple[Expansion, ...] = ()
    phrases: tuple[tuple[str, ...], ...] = ()  # the words of each, if it was in quotes
    unfinished: str = ""  # the last word, if it may go on
    # If the text was corrected, this is the chance that it is what was meant.
    confidence: float | None = None

    @property
    def corrected(self) -> str | None:
        return None if self.confidence is None else self.text

    @property
    def boolean(self) -> str:
        return self.text + "*" * bool(self.unfinished)
