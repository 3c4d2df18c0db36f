"""Memory sizes: reading them, printing them, and finding how much is free."""

import os
import re
from pathlib import Path

from gpu_transit.errors import InputError


def parse_size(size: str | float) -> int:
    """Bytes from `12GB`, `1.5 GiB`, `500m` or a number."""
    if not isinstance(size, str):
        return int(size)
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?)b?|b)", size.strip().lower())
    if not match:
        raise InputError(f"--memory {size} is not a size. Give a number and a unit, such as 12GB or 500MB.")
    number, prefix, binary = match.groups()
    return int(float(number) * (1024 if binary else 1000) ** " kmgt".index(prefix or " "))


def format_size(size: int) -> str:
    """Rounded up, so that the printed size can be passed to `--memory`."""
    return f"{-(-size // 10**8) / 10:g}GB" if size >= 10**9 else f"{-(-size // 10**6)}MB"


def free_host_memory() -> int:
    """Available memory, within the limit of this process's container or batch job."""
    page, membership = os.sysconf("SC_PAGE_SIZE"), Path("/proc/self/cgroup")
    if not membership.exists():  # not Linux
        return page * os.sysconf("SC_PHYS_PAGES") // 2
    free = 1024 * int(Path("/proc/meminfo").read_text().partition("MemAvailable:")[2].split()[0])
    resident = page * int(Path("/proc/self/statm").read_text().split()[1])
    if match := re.search(r"^0::/(.*)", membership.read_text(), re.MULTILINE):
        for group in (Path(match[1]), *Path(match[1]).parents):
            limit = Path("/sys/fs/cgroup", group, "memory.max")
            if limit.exists() and (text := limit.read_text().strip()).isdigit():
                free = min(free, int(text) - resident)
    return free
