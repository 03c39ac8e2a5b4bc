"""Groups texts into the batches that an encoder takes, and runs several at once."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context

from salton.embedding.encoders.protocol import Encoder
from salton.kernels.arrays import Array
from salton.runtime.budget import Budget, current_budget, spend

_SPECIAL_TOKENS = 2


def batches_of(texts: Sequence[str], prompt: str, encoder: Encoder) -> list[slice]:
    """Counts a token for each byte, so that no service's tokenizer can count more."""
    most = encoder.batch_tokens or math.inf
    added = len(prompt.encode()) + _SPECIAL_TOKENS
    batches, start, tokens = [], 0, 0
    for row, text in enumerate(texts):
        own = len(text.encode()) + added
        if row - start >= encoder.batch_size or (row > start and tokens + own > most):
            batches.append(slice(start, row))
            start, tokens = row, 0
        tokens += own
    return [*batches, slice(start, len(texts))] if texts else []


def completed(
    embed: Callable[[slice], Array], batches: list[slice], concurrency: int
) -> Iterator[tuple[slice, Array]]:
    """Yields each batch with its vectors, in any order.

    After a failure no batch starts, but those under way are yielded first, since they are paid for.
    """
    if concurrency == 1 or len(batches) == 1:
        for batch in batches:
            spend()
            yield batch, embed(batch)
        return
    failures: list[BaseException] = []
    # Outside a server's request, this ends a service's pauses, which would outlast a Ctrl-C.
    budget = Budget()

    def run(batch: slice) -> list[tuple[slice, Array]]:
        current_budget.set(current_budget.get() or budget)
        try:
            spend()
            return [] if failures else [(batch, embed(batch))]
        except BaseException as error:
            failures.append(error)
            budget.is_abandoned = True
            return []

    pool = ThreadPoolExecutor(concurrency, "salton")
    try:
        for done in as_completed([pool.submit(copy_context().run, run, b) for b in batches]):
            yield from done.result()
    finally:
        budget.is_abandoned = True
        pool.shutdown(wait=False, cancel_futures=True)
    if failures:
        raise failures[0]
