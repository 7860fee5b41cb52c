"""How much memory this process can have."""

import math
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath


def machine_memory(root: Path = Path("/")) -> float:
    """Return the least of the installed bytes, the process's own limit and its container's."""
    import psutil

    return min(psutil.virtual_memory().total, _address_space(), *_group_limits(root))


def _address_space() -> float:
    if sys.platform == "win32":
        return math.inf
    import resource

    allowed, _ = resource.getrlimit(resource.RLIMIT_AS)
    return math.inf if allowed == resource.RLIM_INFINITY else allowed


def _group_limits(root: Path) -> Iterator[int]:
    """Yield the limits of the process's control group, and of those above it, on Linux."""
    groups = {PurePosixPath()}
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "memory" in controllers.split(","):
                group = PurePosixPath(path.lstrip("/"))
                groups |= {group, *group.parents}
    home = root / "sys/fs/cgroup"
    for group in groups:
        for file in (
            home / group / "memory.max",
            home / "memory" / group / "memory.limit_in_bytes",
        ):
            with suppress(OSError, ValueError):  # There is no such file, or it says "max".
                yield int(file.read_text())
