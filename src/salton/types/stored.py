"""A document as an index streams it."""

from typing import Any

from salton.types.documents import Document


class StoredDocument(Document):
    """`vector` is a NumPy unit vector, if one was asked for and the document has any.

    It is not a field of the dataclass, since FastAPI would then try to send it and fail.
    """

    __slots__ = ("vector",)

    def __init__(self, *members: Any, vector: Any = None, **named: Any) -> None:
        super().__init__(*members, **named)
        self.vector = vector
