"""Which columns are the id, the title and the text, and what the others are called."""

from collections.abc import Callable, Iterable, Mapping

from salton.errors import listing, suggest
from salton.formats.input_file import InputFile
from salton.formats.tables.grid import NoTableError
from salton.formats.tables.names import (
    CODE_NAMES,
    ID_NAMES,
    TEXT_NAMES,
    TITLE_NAMES,
    fold,
    tidy,
    unused_name,
)
from salton.formats.tables.profiles import Profile
from salton.types.sync_options import RESERVED, ColumnRoles

# These mean lengths are over that of a label, and over that of a list of authors.
SENTENCE_BYTES = 30
PROSE_BYTES = 200


def pick_columns(
    input_file: InputFile,
    profiles: Mapping[str, Profile],
    is_key: Callable[[str], bool],
    is_coded: bool | None,
    needs_text: bool = True,
) -> ColumnRoles:
    """`is_key` tells whether a column has a value of its own in every row.

    `is_coded` says whether a code such as `sku` gives the ids of a table that has no others. With
    None, it does if it is a key.
    """
    options = input_file.options
    id_ = _find(input_file, profiles, options.id, "--id") if options.id else None
    title = _find(input_file, profiles, options.title, "--title") if options.title else None
    named = filter(None, options.text)
    text = list(dict.fromkeys(_find(input_file, profiles, name, "--text") for name in named))
    free = {name: each for name, each in profiles.items() if name not in (id_, title, *text)}
    if options.id is None and (id_ := _best((n for n in free if free[n].filled), ID_NAMES)):
        del free[id_]
    elif options.id is None and is_coded is not False:
        codes = [name for name in free if fold(name) in CODE_NAMES]
        id_ = _best(filter(is_key, codes), CODE_NAMES)
        if is_coded and codes and not id_:
            raise input_file.error(
                f"column {listing(codes)} has given the ids, and now has a blank or a repeat; "
                "correct that, name another column with --id, or number the rows with --id ''"
            )
    if options.title is None and (title := _best(free, TITLE_NAMES)):
        del free[title]
    if not options.text:
        text = _guess_text(free, has_title=bool(title and profiles[title].filled))
    if needs_text and not text and not title:
        raise NoTableError(
            f"{input_file.name}: no column holds text; name one of {listing(profiles)} with --text"
        )
    return ColumnRoles(id_, title, tuple(text))


def _find(input_file: InputFile, names: Iterable[str], wanted: str, option: str) -> str:
    # The closest spelling wins, as `id` and `_id` may both be there.
    for key in (str, lambda name: tidy(name).casefold(), fold):
        for name in names:
            if key(name) == key(wanted):
                return name
    raise input_file.error(f"no column {wanted!r} for {option}; {suggest(wanted, names)}")


def _best(names: Iterable[str], known: tuple[str, ...]) -> str | None:
    found = [name for name in names if fold(name) in known]
    return min(found, key=lambda name: (known.index(fold(name)), len(name)), default=None)


def _guess_text(free: Mapping[str, Profile], *, has_title: bool) -> list[str]:
    filled = {name: each for name, each in free.items() if each.filled}
    if plain := _best(filled, ("text",)):
        return [plain]
    # Lists are searched as fields too, and only as fields can they filter.
    others = {name: each for name, each in filled.items() if not each.lists.holds_lists}
    if has_title or any(each.is_words for each in others.values()):
        filled = others
    if prose := [
        name
        for name, each in filled.items()
        if (fold(name) in TEXT_NAMES and not each.is_typed) or each.mean_bytes >= PROSE_BYTES
    ]:
        return prose
    # Beside a title, a column of short labels is of more use as a field.
    shortest = SENTENCE_BYTES if has_title else 0
    rest = [name for name, each in filled.items() if each.mean_bytes > shortest]
    rest.sort(key=lambda name: (not free[name].is_words, -free[name].text_bytes))
    return rest[:1]


def name_fields(
    input_file: InputFile,
    profiles: Mapping[str, Profile],
    columns: ColumnRoles,
    is_exact: bool = False,
) -> dict[str, str]:
    """Returns the field's name for each other column that holds anything.

    A code stays a field though it is the id, and so does a label that the user names as text.
    With `is_exact`, as in an export, a name such as `Title` is a field's own.
    """
    used = {columns.id, columns.title, *columns.text}
    used -= {name for name in profiles if name == columns.id and fold(name) in CODE_NAMES}
    if input_file.options.text:
        used -= {
            name
            for name in columns.text
            if profiles[name].mean_bytes <= SENTENCE_BYTES
            and fold(name) not in (*TEXT_NAMES, *TITLE_NAMES)
        }
    tags = {name.casefold() for name in input_file.options.fields or ()}
    taken = {name.casefold() for name in profiles} | tags
    fields = {}
    for name, profile in profiles.items():
        if profile.filled and name not in used:
            fields[name] = name
            if (name if is_exact else name.casefold()) in RESERVED or name.casefold() in tags:
                fields[name] = unused_name(f"{name}_field", taken)
                input_file.note(f"column {name!r} becomes the field {fields[name]!r}")
    return fields


def pick_searchable(
    profiles: Mapping[str, Profile], columns: ColumnRoles, fields: Mapping[str, str]
) -> tuple[str, ...]:
    """Returns the fields that hold words or codes, and are not in the title or the text already."""
    return tuple(
        field
        for name, field in fields.items()
        if name not in (columns.title, *columns.text)
        and (profiles[name].is_searchable or fold(name) in CODE_NAMES)
    )
