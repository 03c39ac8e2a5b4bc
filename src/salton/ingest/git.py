"""What git leaves out of a work tree: the files that match an ignore rule and are not tracked."""

import os
import subprocess
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from salton.ingest.patterns import Patterns

_TRACKED_BUT_IGNORED = ("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
_PATIENCE_SECONDS = 60


class Repository:
    def __init__(self, top: Path, notes: list[str]) -> None:
        self._top, self._notes = top, notes
        # In a submodule or a linked work tree, .git is a file that names the real folder.
        self._own = top / ".git"
        for pointer in _lines(self._own)[:1]:
            self._own = top / pointer.removeprefix("gitdir: ")

    @property
    def exclude_file(self) -> Path:
        common = self._own.joinpath(*_lines(self._own / "commondir")[:1])
        return common / "info" / "exclude"

    def tracks(self, path: str) -> bool:
        """Returns whether an ignored file is tracked, or an ignored folder holds such a file."""
        return path in self._tracked

    @cached_property
    def _tracked(self) -> set[str]:
        if not (self._own / "index").is_file():
            return set()
        # A repository's own settings could name a program to run as its file monitor.
        command = ["git", "-c", "core.fsmonitor=false", *_TRACKED_BUT_IGNORED]
        # Inside a git hook, these variables point at the hook's repository.
        environment = {k: v for k, v in os.environ.items() if k not in _REPOSITORY_VARIABLES}
        try:
            listed = subprocess.run(
                command,
                cwd=self._top,
                env=environment | {"GIT_NO_LAZY_FETCH": "1"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=True,
                timeout=_PATIENCE_SECONDS,
            ).stdout
        except (OSError, subprocess.SubprocessError) as error:
            cause = os.fsdecode(getattr(error, "stderr", None) or str(error)).partition("\n")[0]
            self._notes.append(
                f"{self._top}: git could not list its tracked files ({cause}), so any that match "
                ".gitignore are left out"
            )
            return set()
        files = map(PurePosixPath, os.fsdecode(listed).split("\0")[:-1])
        return {f"{prefix_of(self._top)}{path}" for file in files for path in (file, *file.parents)}


_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class IgnoreRules(NamedTuple):
    """The rules in force in one folder."""

    # The strongest ignore file comes first. Each has the length of its folder's path and separator.
    files: tuple[tuple[int, Patterns], ...] = ()
    repository: Repository | None = None
    is_ignored: bool = False  # whether the folder is, and is entered only for its tracked files

    @classmethod
    def above(cls, root: Path, notes: list[str]) -> "IgnoreRules":
        """Returns the rules that reach `root` from above, unless they ignore it: it was named."""
        chain = [root, *root.parents]
        top = next((at for at, folder in enumerate(chain) if os.path.lexists(folder / ".git")), 0)
        rules = cls()
        for at in range(top, 0, -1):
            rules, below = rules.within(chain[at], notes), chain[at - 1]
            if rules.match(below.as_posix(), below.name, is_folder=True):
                rules = cls(repository=rules.repository)
        return rules

    def within(self, folder: Path, notes: list[str]) -> "IgnoreRules":
        """Adds a folder's own rules. A repository does not inherit those around it."""
        rules, paths = self, [folder / ".gitignore"]
        if (folder / ".git").exists():
            rules = IgnoreRules(repository=(repository := Repository(folder, notes)))
            paths.append(repository.exclude_file)
        start = len(prefix_of(folder))
        own = ((start, Patterns(lines)) for lines in map(_lines, paths) if lines)
        return rules._replace(files=(*own, *rules.files))

    def match(self, path: str, name: str, is_folder: bool) -> bool:
        if self.is_ignored:
            return True
        for start, patterns in self.files:
            if (ignored := patterns.match(path[start:], name, is_folder)) is not None:
                return ignored
        return False

    def tracks(self, path: str) -> bool:
        return bool(self.repository and self.repository.tracks(path))


def prefix_of(folder: Path) -> str:
    return folder.as_posix().removesuffix("/") + "/"


def _lines(path: Path) -> list[str]:
    # Git follows no link to a .gitignore either.
    if path.is_symlink() or not path.is_file():
        return []
    return path.read_text("utf-8-sig", "surrogateescape").split("\n")
