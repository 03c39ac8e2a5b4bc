"""Groups of words and phrases that mean the same, as callers give them."""

from collections.abc import Iterable, Mapping

from salton.errors import InputError

Synonyms = tuple[tuple[str, ...], ...]

MAX_MEMBERS, MAX_GROUP, MAX_CHARACTERS = 100_000, 200, 200


def checked_synonyms(given: object) -> Synonyms:
    """None stands for no synonyms."""
    groups, count = [], 0
    for group in _listed(() if given is None else given):
        members = [_member(member) for member in _listed(group)]
        if not 2 <= len(distinct := tuple(dict.fromkeys(members))) <= MAX_GROUP:
            raise InputError(
                f"a group of synonyms has 2 to {MAX_GROUP} different members, not {members!r:.80}"
            )
        if (count := count + len(distinct)) > MAX_MEMBERS:
            raise InputError(f"the synonyms are over the limit of {MAX_MEMBERS:,} members")
        groups.append(distinct)
    return tuple(groups)


def _listed(given: object) -> Iterable[object]:
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise InputError(
            f"synonyms are a list of groups, as in [['sofa', 'couch']]; not {given!r:.60}"
        )
    return sorted(given, key=str) if isinstance(given, set | frozenset) else given


def _member(given: object) -> str:
    is_text = isinstance(given, str) and given.encode(errors="replace").decode() == given
    if not is_text or len(member := " ".join(str(given).split())) > MAX_CHARACTERS:
        raise InputError(
            f"a synonym is text of up to {MAX_CHARACTERS} characters, not {given!r:.60}"
        )
    return member
