"""The supervisor's measurements of memory, in bytes."""

import os


def anonymous_memory() -> int:
    """Returns what the container holds that the kernel cannot reclaim."""
    with open("/proc/meminfo", "rb") as totals:
        kibibytes = totals.read().partition(b"AnonPages:")[2].split()[0]
    return int(kibibytes) * 1024


class WarmPeak:
    """Finds the peak of a warm worker's resident set, less what its warm-up added.

    The kernel's own record of the peak is the warm-up's, and cannot be reset. So this samples.
    """

    def __init__(self, worker: int) -> None:
        self.path = f"/proc/{worker}/statm"
        self.before_warm_up = self.resident()
        self.warm_up = 0
        self.peak = 0

    def resident(self) -> int:
        try:
            with open(self.path, "rb", buffering=0) as sizes:
                pages = sizes.read(100).split()[1]
        except (OSError, IndexError):  # The worker has ended.
            return 0
        return int(pages) * os.sysconf("SC_PAGE_SIZE")

    def begin_job(self) -> None:
        self.warm_up = self.resident() - self.before_warm_up
        self.peak = self.before_warm_up

    def sample(self) -> None:
        self.peak = max(self.peak, self.resident() - self.warm_up)
