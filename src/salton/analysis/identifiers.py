"""The words of a query that name one thing exactly, such as an error code or a function."""

import re

_RUN = re.compile(r"[^\W\u2e80-\ud7ff]+(?:(?:[-.]|::)[^\W\u2e80-\ud7ff]+)*(?:\+\+|#)?")
# This matches names as code spells them. Prose has hyphens, decimals and "e.g.", but not these.
_CODE = re.compile(r"\w_|_\w|::|[A-Za-z]\w\.[A-Za-z]\w|\b[a-z]{2,}[A-Z][a-z]|[A-Za-z]-?\d{3}")
# A query's only word needs no more than this to be an identifier.
_UNWORDLY = re.compile(r"[-.+#\d]|[a-z][A-Z]|[A-Z]{2}")
# A longer query is about more than any name in it.
_MAX_WORDS = 16
_MAX_CHARACTERS = 400


def identifiers_in(query: str) -> list[str]:
    if len(query) > _MAX_CHARACTERS or len(runs := _RUN.findall(query)) > _MAX_WORDS:
        return []
    is_alone = len(runs) == 1 and not re.search(r"\w", query.replace(runs[0], ""))
    return [run for run in runs if _CODE.search(run) or (is_alone and _UNWORDLY.search(run))]
