"""A posting is 32 bits: a document's number in its segment, above the term's count in it.

A count that does not fit goes on in further postings of the same document.
"""

from salton.arrays import Array
from salton.jit import step, u

COUNT_BITS = 12
MOST_COUNT = (1 << COUNT_BITS) - 1
# While postings are built, the highest number marks a slot that matches no document.
MAX_SEGMENT_DOCUMENTS = (1 << 32 - COUNT_BITS) - 1


@step
def read_posting(postings: Array, at: int, end: int) -> tuple[int, int, int]:
    """The document, the count, and where the next document's posting is."""
    doc, count = postings[u(at)] >> COUNT_BITS, postings[u(at)] & MOST_COUNT
    at += 1
    if count == MOST_COUNT:
        while at < end and postings[u(at)] >> COUNT_BITS == doc:
            count += postings[u(at)] & MOST_COUNT
            at += 1
    return doc, count, at
