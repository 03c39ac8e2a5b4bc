"""The indexes that `salton search` keeps for files and folders, and `salton cache`.

A source has one index without vectors, so that keyword modes embed nothing, and one for each
model, which starts as a copy of it.
"""

import hashlib
import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import platformdirs

import salton
from salton.cli.embedders import space_at
from salton.cli.indexing import Settings, reembedded, synced, tell
from salton.cli.terminal import printable, say
from salton.errors import DamagedIndexError, SourceError, StorageError
from salton.types.file_names import MANIFEST

if TYPE_CHECKING:
    from salton import Index

_NOTE = "source.txt"
_KEYWORDS = "keywords"
_MAX_LINES = 10


def cache_folder() -> Path:
    return Path(os.environ.get("SALTON_CACHE") or platformdirs.user_cache_dir("salton")) / "indexes"


def cached_index(
    source: str, settings: Settings, options: dict[str, Any], needs_vectors: bool
) -> "Index":
    needs_vectors = needs_vectors and settings.chosen_model is not None
    path, language = Path(source).expanduser(), settings.language or "english"
    if source != "-" and not path.exists():
        raise SourceError(f"{source} does not exist; check the path, and that its disk is there")
    if source == "-" or not (path.is_file() or path.is_dir()):
        index = salton.create(None, model=None, language=language, **settings.runtime)
        tell(synced(index, source, **options), _MAX_LINES)
    else:
        home = _home(path.resolve(), language.lower(), options)
        try:
            index = _synced_in(home, source, settings, options, needs_vectors)
        except DamagedIndexError as error:
            say(f"{str(error).partition(';')[0]}; building the cached index again")
            shutil.rmtree(home)
            return cached_index(source, settings, options, needs_vectors)
    if needs_vectors and index.space is None:
        reembedded(index, settings)
    return index


def _name(*identity: object) -> str:
    return hashlib.sha256(ascii(identity).encode()).hexdigest()[:24]


def _home(source: Path, language: str, options: dict[str, Any]) -> Path:
    root = cache_folder()
    home = root / _name(str(source), language, sorted(options.items()))
    try:
        root.mkdir(0o700, parents=True, exist_ok=True)
        root.chmod(0o700)
        home.mkdir(0o700, exist_ok=True)
        if not (home / _NOTE).exists():
            (home / _NOTE).write_bytes(os.fsencode(source))
    except OSError as error:
        raise StorageError(
            f"cannot write to the cache of indexes, {root} ({error.strerror}); set SALTON_CACHE to "
            "a folder that you can write to"
        ) from None
    return home


def _synced_in(
    home: Path, source: str, settings: Settings, options: dict[str, Any], needs_vectors: bool
) -> "Index":
    # Another search of the same source may be embedding it, so there is no timeout.
    runtime: dict[str, Any] = settings.runtime | {"timeout": float("inf")}
    path = home / _KEYWORDS
    if needs_vectors:
        model = replace(settings, language=settings.language or "english").model_for()
        # A function or a service is known by its name and by where it is.
        name = model if isinstance(model, str | None) else (model.name, settings.embedder)
        path = home / _name(name, sorted(settings.model_options.items()), runtime["device"])
        if settings.embedder and path.exists() and space_at(path):
            runtime["model"] = model
    if not (path / MANIFEST).exists():
        with suppress(StorageError):  # Another search may have just made it.
            salton.create(
                home / _KEYWORDS, model=None, language=settings.language or "english"
            ).close()
    if not path.exists():
        with salton.open(home / _KEYWORDS, **runtime) as keywords:
            tell(synced(keywords, source, **options), _MAX_LINES)
            with keywords.batch():  # An open batch holds off other writers.
                _copy(keywords.path, path)
        return salton.open(path, **runtime)
    index = salton.open(path, **runtime)
    tell(synced(index, source, **options), _MAX_LINES)
    return index


def _copy(source: Path, target: Path) -> None:
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        copy = shutil.copytree(
            source, Path(scratch, "copy"), ignore=shutil.ignore_patterns("*.lock")
        )
        if not target.exists():
            copy.rename(target)


@click.command()
@click.argument("source", required=False, type=click.Path(path_type=Path))
@click.option("--clear", is_flag=True, help="Remove them too.")
def cache(source: Path | None, clear: bool) -> None:
    """List the indexes that search keeps for files and folders: all, or those of SOURCE.

    \b
      salton cache
      salton cache --clear ~/notes
    """
    notes = {
        note.parent: os.fsdecode(note.read_bytes()) for note in cache_folder().glob(f"*/{_NOTE}")
    }
    homes = [home for home in notes if source is None or notes[home] == str(source.resolve())]
    for home in sorted(homes, key=notes.__getitem__):
        size = sum(path.stat().st_size for path in home.rglob("*") if path.is_file())
        if clear:
            shutil.rmtree(home)
        click.echo(printable(f"{'removed ' * clear}{size / 1e6:9.1f} MB  {notes[home]}"))
    say(f"{len(homes):,} {'removed from' if clear else 'in'} {cache_folder()}")
