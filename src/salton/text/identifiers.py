"""The words of a query that name one thing exactly, such as an error code or a function."""

import re
from collections.abc import Callable

# As code spells names. Prose does not, though it has its hyphens, decimals and "e.g.".
_CODE = re.compile(r"\w_|_\w|\w::\w|[^\W\d]\w\.[^\W\d]\w|\b[a-z]{2,}[A-Z][a-z]|[^\W\d]-?\d{3}")
# What makes an identifier of a query's only word.
_UNWORDLY = re.compile(r"\d|\w[-.+#]+\w|[^\W\d][+#]|[a-z][A-Z]|[A-Z]{2}")
_LONGEST_QUERY = 16


def identifiers_in(query: str, terms_of: Callable[[str], list[str]]) -> list[str]:
    """Each as the term for the whole of it. A long query is about more than any name in it."""
    pieces = query.split(maxsplit=_LONGEST_QUERY)
    if len(pieces) > _LONGEST_QUERY:
        return []
    is_alone = len(pieces) == 1
    named = [p for p in pieces if _CODE.search(p) or (is_alone and _UNWORDLY.search(p))]
    return [terms[0] for terms in map(terms_of, named) if terms]
