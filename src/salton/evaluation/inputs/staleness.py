"""Checks that labels from outside the index still name the text that they judged."""

from collections.abc import Mapping

from salton.errors import InputError, listing
from salton.evaluation.target import SearchTarget
from salton.types.labels import Grades, fingerprint_of


def shifted(index: SearchTarget, fingerprints: Mapping[str, str]) -> list[str]:
    """Returns the ids that now name another text than the one with their fingerprint, or none."""
    documents = ((id, index.get(id)) for id in fingerprints)
    return [id for id, found in documents if not found or fingerprint_of(found) != fingerprints[id]]


def follow(index: SearchTarget, qrels: Grades, fingerprints: dict[str, str]) -> list[str]:
    """Moves or drops the labels whose ids have shifted, in place. Returns notes on that."""
    ids = set(shifted(index, fingerprints))
    if not ids:
        return []
    # The index knows where a text is now if it keeps a label on it too.
    places = {fingerprint: id for id, fingerprint in index.labels().fingerprints.items()}
    moved = {id: places[fingerprints[id]] for id in ids if fingerprints[id] in places}
    stale = ids - moved.keys()
    for query, grades in list(qrels.items()):
        qrels[query] = {moved.get(id, id): grades[id] for id in grades if id not in stale}
        if any(grades.values()) and not any(qrels[query].values()):
            del qrels[query]
    if not qrels:
        raise InputError(
            f"the labels are stale: the text of {listing(sorted(stale), 3)} has changed since they "
            "were exported; export them again, or label anew"
        )
    now = {moved.get(id, id): each for id, each in fingerprints.items() if id not in stale}
    fingerprints.clear()
    fingerprints.update(now)
    groups = {
        "labels have followed their text to new ids": sorted(moved),
        "stale labels, whose ids no longer name the text that they judged, are left out": sorted(
            stale
        ),
    }
    return [f"{what} ({len(own):,}): {listing(own, 5)}" for what, own in groups.items() if own]


def unverified_note(
    index: SearchTarget, qrels: Grades, fingerprints: Mapping[str, str]
) -> list[str]:
    """Returns a note on ids that can shift, if they come without a fingerprint."""
    ids = {id for grades in qrels.values() for id in grades if id not in fingerprints}
    has_bare = any(map(str.isdecimal, ids)) and index.info()["ids_are_row_numbers"]
    numbered = sorted(
        id for id in ids if (has_bare or "#" in id) and id.rpartition("#")[2].isdecimal()
    )
    note = (
        f"ids such as {listing(numbered, 1)} shift with edits, and these labels have no "
        "fingerprints by which to check them; labels that the index keeps and exports do"
    )
    return [note] if numbered else []
