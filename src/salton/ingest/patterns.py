"""Patterns as a .gitignore file has them."""

import re
from collections.abc import Iterable
from itertools import groupby

TRAILING_SPACES = re.compile(r"(?<!\\) +$")
WILDCARD = re.compile(r"[*?\[\\]")


class Patterns:
    """A list of patterns for the paths in one folder. The last that matches decides."""

    def __init__(self, lines: Iterable[str]) -> None:
        stripped = (TRAILING_SPACES.sub("", line) for line in lines)
        patterns = (line for line in stripped if line and not line.startswith("#"))
        self._runs: list[tuple[bool, _Globs, _Globs]] = []
        for negated, run in groupby(patterns, key=lambda pattern: pattern.startswith("!")):
            globs = [pattern.removeprefix("!") for pattern in run]
            for_files = _Globs(glob for glob in globs if not glob.endswith("/"))
            for_folders = _Globs(glob.removesuffix("/") for glob in globs)
            self._runs.append((not negated, for_files, for_folders))
        self._runs.reverse()

    def match(self, path: str, name: str, is_folder: bool) -> bool | None:
        """Returns whether the path itself is picked, or None if no pattern speaks of it."""
        for picked, for_files, for_folders in self._runs:
            if (for_folders if is_folder else for_files).match(path, name):
                return picked
        return None


class _Globs:
    """Most patterns are a name or `*.suffix`, and those are matched without an expression."""

    def __init__(self, globs: Iterable[str]) -> None:
        self._names = set()
        endings, name_globs, path_globs = [], [], []
        for glob in globs:
            if "/" in glob:
                path_globs.append(glob.removeprefix("/"))
            elif not WILDCARD.search(glob):
                self._names.add(glob)
            elif glob.startswith("*") and not WILDCARD.search(glob, 1):
                endings.append(glob[1:])
            else:
                name_globs.append(glob)
        self._endings = tuple(endings)
        self._by_name, self._by_path = _compile(name_globs), _compile(path_globs)

    def match(self, path: str, name: str) -> bool:
        return bool(
            name in self._names
            or name.endswith(self._endings)
            or (self._by_name and self._by_name.match(name))
            or (self._by_path and self._by_path.match(path))
        )


def _compile(globs: list[str]) -> re.Pattern[str] | None:
    if not globs:
        return None
    from wcmatch import glob

    # To git, "folder/**" is what the folder holds and not the folder.
    globs = [each + "/*" if each.endswith("/**") else each for each in globs]
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX
    expressions, _ = glob.translate(globs, flags=flags, limit=0)
    return re.compile("|".join(expressions)) if expressions else None
