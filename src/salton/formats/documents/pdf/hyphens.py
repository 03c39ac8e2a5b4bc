"""Mends words that are divided at the end of a line, judging by the document's own words."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable

from salton.formats.documents.pdf.layout import Line

SOFT_HYPHEN = "\xad"
HYPHENS = ("-", "\u2010", SOFT_HYPHEN)
LETTERS = re.compile(r"[^\W\d_]+")
COMPOUND = re.compile(r"(?<![^\W\d_])([^\W\d_]+)[-\u2010](?=([^\W\d_]+))")
# These English syllables end words, and are not words themselves.
ENDING = re.compile(
    r"(?:[cdlmstz]?ations?|[stc]ions?|tional|ments?|[tdnm]?ings?|ness|ly|[tc]?ed|i?ty|i?ties|[ti]?ous"
    r"|[cnrt]?[ae]nces?|tures?|[ts]ives?|i?bles?|[ct]ial|ers?|i?cal(?:ly)?)"
)
# A hyphen before one of these is suspended, as in "pre- and post-war".
CONJUNCTIONS = frozenset({"and", "or", "und", "oder"})
# A document of this many words would very likely use the parts of a compound elsewhere.
LARGE_VOCABULARY = 1000
MAX_GAP = 1.6  # heights of a line, which allows for double spacing
MAX_FOOT_LINES = 12
MAX_HEAD_LINES = 3


class Vocabulary:
    """The words of a document, without the halves of those that are divided."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.words, self.compounds = Counter[str](), Counter[tuple[str, str]]()
        for text in map(str.lower, texts):
            self.words.update(LETTERS.findall(text))
            self.compounds.update(COMPOUND.findall(text))
        self.forwards = sorted(self.words)
        self.backwards = sorted(word[::-1] for word in self.words)

    def is_one_word(self, start: str, end: str) -> bool:
        """In doubt it says no, since a hyphenated word is found both whole and by its parts."""
        whole, hyphenated = self.words[start + end], self.compounds[start, end]
        if whole or hyphenated:
            return whole > hyphenated
        if end in self.words:
            return False
        # Another form of the word shows that it runs on through the hyphen.
        stem = start + end[: max(3, len(end) - 3)]
        if ENDING.fullmatch(end) or _starts_one(self.forwards, stem):
            return True
        if start in self.words:
            return False
        fragments = _starts_one(self.forwards, start) + _starts_one(self.backwards, end[::-1])
        return fragments >= (1 if len(self.words) >= LARGE_VOCABULARY else 2)


def _starts_one(words: list[str], start: str) -> bool:
    at = bisect_left(words, start)
    return at < len(words) and words[at].startswith(start)


def mend_hyphens(pages: list[list[Line]]) -> list[list[str]]:
    """Returns each page's lines, with a divided word whole on the line where it starts."""
    texts = [[line.text for line in lines] for lines in pages]
    divided: list[tuple[list[str], int, str, str]] = []
    for number, page in enumerate(texts):
        for at, text in enumerate(page):
            if _is_divided(text) and (place := _continuation(pages, number, at)):
                end, _, rest = texts[place[0]][place[1]].partition(" ")
                if end and end not in CONJUNCTIONS:
                    start = text.rpartition(" ")[2]
                    page[at], texts[place[0]][place[1]] = text.removesuffix(start), rest
                    divided.append((page, at, start, end))
    if divided:
        vocabulary = Vocabulary(" ".join(page) for page in texts)
        for page, at, start, end in divided:
            page[at] += _join(start, end, vocabulary)
    return [list(filter(None, page)) for page in texts]


def _is_divided(text: str) -> bool:
    return text.endswith(HYPHENS) and text[-2:-1].isalnum()


def _continuation(pages: list[list[Line]], number: int, at: int) -> tuple[int, int] | None:
    """Returns the page and line where a word goes on, which may be past footnotes and heads."""
    line, below = pages[number][at], pages[number][at + 1 : at + 2]
    start = below[0].text[0] if below else ""
    # A digit goes on from a code such as COVID-, and is otherwise a footnote's number.
    fits = start.isalpha() or (start.isdigit() and not line.text[-2].islower())
    if fits and line.gap_to(below[0]) < MAX_GAP * line.box.height:
        return number, at + 1
    if number + 1 < len(pages) and len(pages[number]) - at <= MAX_FOOT_LINES:
        for index, following in enumerate(pages[number + 1][:MAX_HEAD_LINES]):
            if following.text[0].islower() or (following.text.isupper() and line.text.isupper()):
                return number + 1, index
    return (number, at + 1) if start.islower() else None


def _join(start: str, end: str, vocabulary: Vocabulary) -> str:
    before, after = LETTERS.match(start[-2::-1]), LETTERS.match(end)
    if start.endswith(SOFT_HYPHEN):
        return start[:-1] + end
    if before and after and vocabulary.is_one_word(before[0][::-1].lower(), after[0].lower()):
        return start[:-1] + end
    return start + end
