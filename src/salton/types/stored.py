"""A document as an index streams it."""

from dataclasses import dataclass
from typing import Any

from salton.types.documents import Document


@dataclass(eq=False, slots=True)
class StoredDocument(Document):
    """`vector` is a NumPy unit vector, if one was asked for and the document has any."""

    vector: Any = None
