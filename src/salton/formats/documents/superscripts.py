"""Tells a superscript that is part of its word from one that cites something."""

import re

# Each of these is a word, a caret and the superscript that ends the word.
ONE_WORD = re.compile(
    r"""\b(?: (\d+|[IVXLC]+|[A-Zn])\^[^\W\d]{1,4}\b     # 1st, XIXe, Mme
    | ([^\W\d]|[cdkmµμ]m|ft|mc)\^[23]\b                 # x2, km2
    | [A-Z][a-z]?\^\d[+−-] )                            # Ca2+
    """,
    re.VERBOSE,
)
CONTEXT = 8  # This many characters on each side are enough to tell.


def is_one_word(before: str, superscript: str) -> bool:
    base, raised = (text.replace("^", " ") for text in (before[-CONTEXT:], superscript[:CONTEXT]))
    return bool(ONE_WORD.search(f"{base}^{raised}"))
