"""Cuts long texts into passages that a model reads whole, where a reader would cut them."""

import re
from collections.abc import Iterator
from typing import Any

from tokenizers import Regex, Tokenizer, models, pre_tokenizers

from salton.errors import InputError

Span = tuple[int, int]

_WITHIN_WORD, _WORD, _LINE, _SENTENCE, _PARAGRAPH = range(5)
_SENTENCE_END = re.compile(r"""([.!?]["')\]”’]*\s|[。！？।؟]["')\]”’」]*\s?)\s*\Z""")
_CHARACTERS_PER_TOKEN = 6  # This is a first guess at how much text to tokenise.

# A model that knows a text's language reads this many bytes in a token, or more.
_FLUENT_BYTES = 4.8
_PRIOR_TOKENS = 2
_SAMPLE_CHARACTERS = 1000

# Without a tokenizer, each match counts as a token. Real ones take more at a time of most texts.
_ESTIMATED_TOKEN = r"[A-Z]?[a-z]{1,4}|[A-Z]{1,2}|\s{2,8}|[^ ]"


class Splitter:
    def __init__(self, tokenizer: Tokenizer | None) -> None:
        self._is_estimate = tokenizer is None
        self._tokenizer = _estimator() if tokenizer is None else uncut(tokenizer)

    def count(self, text: str) -> int:
        """Counts a text's tokens, with those that the model adds."""
        return len(self._tokenizer.encode(text))

    def knows(self, word: str) -> bool:
        """Tells whether a word is common enough to be one token."""
        # A byte-level vocabulary has most words only with the space before them.
        for spelt in word, f" {word}":
            tokens = self._tokenizer.encode(spelt, add_special_tokens=False).tokens
            if len(tokens) == 1 and tokens[0].lower().endswith(word[-1]):
                return True
        return False

    def fluency(self, text: str) -> float:
        """Returns 1 where the model reads whole words, and less where it has to spell them out."""
        if self._is_estimate:
            return 1.0
        sample = " ".join(text[:_SAMPLE_CHARACTERS].split()).encode(errors="replace")
        tokens = len(self._tokenizer.encode(sample.decode(), add_special_tokens=False))
        # A few fluent tokens are added, since one short word says little.
        return min(1, (len(sample) / _FLUENT_BYTES + _PRIOR_TOKENS) / (tokens + _PRIOR_TOKENS))

    def fit(self, prompt: str, text: str, most: int) -> tuple[str, bool]:
        """Returns a start of the text with its first `most` tokens, and whether more follow."""
        text = text.encode(errors="replace").decode()
        tokens, end = self._tokens(text, 0, most)
        if not tokens or text.isspace():
            return "", False
        room = most - self.count(prompt) - 8  # Joining two texts can change the tokens at the join.
        return text[:end], len(tokens) > room and self.count(prompt + text[:end]) > most

    def head(self, prompt: str, text: str, most: int) -> str:
        """Returns a start of the text that is at most `most` tokens with `prompt` before it."""
        return text[slice(*next(self._spans(prompt, text, most, 0)))]

    def passages(
        self, title: str, text: str, prompt: str, size: int, overlap: int
    ) -> list[tuple[int, int, str]]:
        """Returns each passage's span of `text`, and what to embed: the title and that span.

        With `prompt` before it, that is at most `size` tokens.
        """
        title = title.strip()
        passages = []
        if len(self._tokens(title, 0, size)[0]) > (size - self.count(prompt)) // 3:
            whole = f"{title} {text.strip()}".rstrip()
            if not self.fit(prompt, whole, size)[1]:
                return [(*_stripped(text, 0, len(text)), whole)]
            # This title is too long to repeat before each passage, so it gets passages of its own.
            passages = [(0, 0, title[a:b]) for a, b in self._spans(prompt, title, size, overlap)]
            title = ""
        lead = f"{title} " if title else ""
        spans = self._spans(prompt + lead, text, size, overlap)
        passages += [(start, end, lead + text[start:end]) for start, end in spans]
        return passages or ([(0, 0, title)] if self._tokens(title, 0, 1)[0] else [])

    def _spans(self, lead: str, text: str, size: int, overlap: int) -> Iterator[Span]:
        room = size - self.count(lead.rstrip())
        start, stop = _stripped(text, 0, len(text))
        text = text[:stop]  # Some tokenizers have tokens for white space.
        while tokens := self._tokens(text, start, room)[0]:
            taken = min(room, len(tokens))
            while True:
                if taken < 1:
                    raise InputError(f"passages of {size} tokens leave no room after the prompt")
                if taken < len(tokens):
                    cuts = range(taken, taken // 2, -1)
                    taken = max(cuts, key=lambda cut: _boundary(text, tokens, cut))
                end = tokens[taken][0] if taken < len(tokens) else stop
                span = _stripped(text, start, max(end, start + 1))
                # Cut out of its context, a stretch of text may have more tokens.
                if taken < room - 8 and start == 0:
                    break
                if (excess := self.count(lead + text[slice(*span)]) - size) <= 0:
                    break
                taken -= excess
            if span[0] < span[1]:
                yield span
            if taken == len(tokens):
                return
            cuts = range(max(taken - overlap, (taken + 1) // 2), taken + 1)
            # The earliest start of a sentence within the overlap, or else of a word.
            sentences = (cut for cut in cuts[:-1] if _boundary(text, tokens, cut) >= _SENTENCE)
            words = (cut for cut in cuts if _boundary(text, tokens, cut) >= _WORD)
            start = max(tokens[next(sentences, 0) or next(words, cuts[0])][0], start + 1)

    def _tokens(self, text: str, start: int, wanted: int) -> tuple[list[Span], int]:
        """Returns the spans of over `wanted` tokens from `start`, or all, and where they stop."""
        reach = _CHARACTERS_PER_TOKEN * (wanted + 32)
        while start < len(text):
            end = min(start + reach, len(text))
            offsets = self._tokenizer.encode(text[start:end], add_special_tokens=False).offsets
            # The last tokens may be those of a word cut in two.
            if len(offsets) > wanted + 16 or end == len(text):
                return [(start + a, start + b) for a, b in offsets] if start else offsets, end
            reach *= 2
        return [], start


def _estimator() -> Tokenizer:
    tokenizer = Tokenizer(models.WordLevel({"?": 0}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(_ESTIMATED_TOKEN), "removed", invert=True)
    return tokenizer


def uncut(given: Any) -> Tokenizer:
    """Returns a tokenizer that neither pads nor cuts, and leaves the given one as it is."""
    # A transformers tokenizer sets its backend's padding and truncation at each call.
    tokenizer: Tokenizer = getattr(given, "backend_tokenizer", given)
    if not isinstance(tokenizer, Tokenizer):
        raise InputError(f"tokenizer must be a tokenizers.Tokenizer, not a {type(given).__name__}")
    if tokenizer is not given or tokenizer.padding or tokenizer.truncation:
        tokenizer = Tokenizer.from_str(tokenizer.to_str())
        tokenizer.no_padding()
        tokenizer.no_truncation()
    return tokenizer


def _boundary(text: str, tokens: list[Span], cut: int) -> int:
    """Returns how natural a break there is before token number `cut`."""
    start = tokens[cut][0]
    start += text[start : start + 1].isspace()  # Some tokens include the space before them.
    before = text[max(0, start - 40) : start]
    space = before[len(before.rstrip()) :]
    if space.count("\n") > 1:
        return _PARAGRAPH
    if _SENTENCE_END.search(before[-len(space) - 4 :]):
        return _SENTENCE
    return _LINE if "\n" in space else _WORD if space else _WITHIN_WORD


def _stripped(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())
