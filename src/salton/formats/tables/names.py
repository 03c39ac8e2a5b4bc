"""Column names: how they compare, and which ones announce an id, a title or a text."""

import re
import unicodedata
from collections.abc import Container
from itertools import count

from salton.types.sync_options import TableOptions

# These names are folded, and the best comes first.
ID_NAMES = ("id", "docid", "documentid", "docno", "uuid", "uid", "identifier", "ids")
# These name a thing's own code. Such a column is the id only if it tells all rows apart.
CODE_NAMES = (
    *("sku", "productid", "itemid", "articleid", "ticketid", "productcode", "itemcode"),
    *("partnumber", "partno", "itemnumber", "itemno", "articlenumber", "artikelnummer"),
    *("asin", "isbn", "gtin", "ean", "upc", "mpn", "doi"),
)
TITLE_NAMES = (
    *("title", "titles", "titel", "titre", "título", "titulo", "titolo", "标题"),
    *("headline", "heading", "subject", "name"),
)
TEXT_NAMES = (
    *("text", "texts", "texte", "texto", "testo", "inhalt", "内容", "body", "content", "contents"),
    *("fulltext", "abstract", "abstracts", "summary", "summaries", "description", "descriptions"),
    *("passage", "document", "sentence", "message", "review", "comment", "question", "answer"),
)


def tidy(name: str) -> str:
    """Returns a name without stray white space or byte-order marks."""
    return unicodedata.normalize("NFC", " ".join(name.replace("\ufeff", "").split()))


def fold(name: str) -> str:
    """Returns the form in which `Doc ID`, `doc_id` and `docid` are equal."""
    return re.sub(r"[ _-]", "", tidy(name).casefold())


def expected_names(options: TableOptions) -> set[str]:
    """Returns the folded names whose presence marks a row as the header."""
    named = (fold(name) for name in (options.id, options.title, *options.text) if name)
    return {*ID_NAMES, *TITLE_NAMES, *TEXT_NAMES, *named} - {""}


def unused_name(name: str, taken: Container[str]) -> str:
    """Returns `name`, numbered if the case-folded names in `taken` hold it."""
    if name.casefold() not in taken:
        return name
    return next(new for n in count(2) if (new := f"{name}_{n}").casefold() not in taken)
