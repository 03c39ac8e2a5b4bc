"""How many cores this process may use: those that it is bound to, within its container's quota."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath


def usable_cores() -> int:
    bound = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(bound or 1, cpu_quota(Path("/"))))


@cache
def cpu_quota(root: Path) -> float:
    """Returns the least quota, in cores, of the process's control group and those around it."""
    quotas = [math.inf]
    for folder, names in _control_groups(root):
        # A group without a limit has "max" or -1 for it, or lacks the files.
        with suppress(OSError, ValueError):
            quota, period = " ".join((folder / name).read_text() for name in names).split()
            quotas += [int(quota) / int(period)] * (int(quota) > 0)
    return min(quotas)


def _control_groups(root: Path) -> Iterator[tuple[Path, tuple[str, ...]]]:
    """A container may see its own group as the mount's root, whatever path it is listed under."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text(errors="replace").splitlines():
            _, controllers, listed = line.split(":", 2)
            path = PurePosixPath(listed.lstrip("/"))
            for group in (path, *path.parents):
                if not controllers:
                    yield root / "sys/fs/cgroup" / group, ("cpu.max",)
                elif "cpu" in controllers.split(","):
                    names = "cpu.cfs_quota_us", "cpu.cfs_period_us"
                    yield root / "sys/fs/cgroup/cpu" / group, names
