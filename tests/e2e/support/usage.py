"""What a daemon and its workers use, as the kernel counts it."""

import contextlib
import re
import resource
from pathlib import Path


def cpu_seconds(daemon):
    """Of the daemon and its present workers, and not of PostgreSQL."""
    pids = [daemon.process.pid, *daemon.children("tarn-worker")]
    tasks = [task for pid in pids for task in Path(f"/proc/{pid}/task").iterdir()]
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def memory_mib(pid, kind):
    return int(re.search(rf"{kind}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024


@contextlib.contextmanager
def memory_cap(daemon, mib):
    """The daemon dies if it allocates this much more. Its workers must be running already."""
    pid = daemon.process.pid
    cap = (memory_mib(pid, "VmData") + mib) * 2**20
    limits = resource.prlimit(pid, resource.RLIMIT_DATA)
    resource.prlimit(pid, resource.RLIMIT_DATA, (cap, limits[1]))
    yield
    resource.prlimit(pid, resource.RLIMIT_DATA, limits)
