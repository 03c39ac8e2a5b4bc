"""What every report discloses of its queries, labels and corpus."""

from collections.abc import Callable, Mapping, Sequence
from itertools import starmap
from typing import Any, TypedDict

from salton.errors import InputError, listing
from salton.evaluation.inputs.judgements import Judgements
from salton.evaluation.presenting import shortened
from salton.types.documents import Document
from salton.types.hits import Hit

_MAX_TITLE_LENGTH = 120


class About(TypedDict):
    queries: int
    labels: int
    source: str
    relevance_level: int
    fingerprint: str
    unanswerable: int  # of the queries that count
    treatment: str  # of queries without a relevant document, in words
    unknown_documents: list[str]
    cutoff: int  # the hits fetched for each query
    corpus_version: int
    documents: int
    model: str | None
    language: str


def about_of(
    info: Mapping[str, Any],
    judgements: Judgements,
    queries: Sequence[str],
    *,
    cutoff: int,
    unknown: list[str],
    unanswerable: int,
    treatment: str,
) -> About:
    return About(
        queries=len(queries),
        labels=sum(len(judgements.qrels.get(query, ())) for query in queries),
        source=judgements.source,
        relevance_level=judgements.relevance_level,
        fingerprint=judgements.fingerprint(queries),
        unanswerable=unanswerable,
        treatment=treatment,
        unknown_documents=unknown,
        cutoff=cutoff,
        corpus_version=info["corpus_version"],
        documents=info["documents"],
        model=model_in(info),
        language=info["analyzer"]["language"],
    )


def model_in(info: Mapping[str, Any]) -> str | None:
    space = info["model"]
    return space and space["model"] + f" ({space['precision']})" * bool(space["precision"])  # type: ignore[no-any-return]


def unknown_documents(
    judgements: Judgements, queries: Sequence[str], is_known: Callable[[str], bool]
) -> list[str]:
    named = (doc for query in queries for doc in judgements.qrels.get(query, ()))
    return [doc for doc in dict.fromkeys(named) if not is_known(doc)]


def unknown_note(unknown: list[str], where: str, effect: str) -> list[str]:
    if not unknown:
        return []
    return [
        f"labels name documents that {where} lacks ({len(unknown):,}), {effect}: "
        f"{listing(unknown, 5)}"
    ]


def unknown_hint(unknown: list[str]) -> str:
    """Returns a hint for a refusal whose real cause may be ids that do not match."""
    return f", or correct the ids that the index lacks: {listing(unknown, 3)}" * bool(unknown)


def require_texts(judgements: Judgements) -> None:
    if not judgements.texts:
        raise InputError("the labels name queries by id alone; give the queries too")


def disclosure(about: About, unjudged: str) -> dict[str, str]:
    """Returns the facts about a report in words, by their headings."""
    return {
        "queries": f"{about['queries']:,}, with up to {about['cutoff']:,} hits each",
        "labels": f"{about['labels']:,} from {about['source']}; "
        f"relevant from grade {about['relevance_level']}",
        "no relevant document": about["treatment"],
        "unjudged hits": f"{unjudged}; they count as not relevant",
        "corpus": f"version {about['corpus_version']}, {about['documents']:,} documents, "
        f"language {about['language']}",
        "model": about["model"] or "none",
    }


def title_of(document: Document | Hit | None) -> str:
    if document is None:
        return "(not in the index)"
    return shortened(document.title or document.text, _MAX_TITLE_LENGTH)


def spelt(settings: Mapping[str, Any]) -> str:
    """Spells options as they would be typed."""

    def one(name: str, value: Any) -> str:
        if isinstance(value, Mapping):
            return f"{name} ({spelt(value)})"
        return f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"

    return ", ".join(starmap(one, settings.items()))
