"""Works out who may not read a file, so that the index can be closed to them too."""

import os
import stat
from pathlib import Path

from salton.store.relocation import ancestors


class Privacy:
    def __init__(self, index: Path) -> None:
        self._group = index.stat().st_gid
        # A folder that holds the index too keeps the same people away from both.
        self._folders = dict.fromkeys(ancestors(os.path.realpath(index)), 0)

    def forbidden(self, path: str, status: os.stat_result) -> int:
        """Returns the permissions that an index must lack to hold this file's text."""
        bits = self._lacking(status, stat.S_IRGRP, stat.S_IROTH)
        return bits | self._of_folder(path.rpartition(os.sep)[0] or os.sep)

    def _of_folder(self, folder: str) -> int:
        if folder not in self._folders:
            bits = 0
            for each in reversed(ancestors(folder)):
                if each not in self._folders:
                    own = self._lacking(Path(each).stat(), stat.S_IXGRP, stat.S_IXOTH)
                    self._folders[each] = bits | own
                bits = self._folders[each]
        return self._folders[folder]

    def _lacking(self, status: os.stat_result, of_group: int, of_others: int) -> int:
        # To a file of another group, the members of the index's group are just others.
        needed = of_group if status.st_gid == self._group else of_others
        group, others = status.st_mode & needed, status.st_mode & of_others
        return (0 if group else stat.S_IRWXG) | (0 if others else stat.S_IRWXO)
