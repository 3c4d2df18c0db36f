"""Which code this is."""

import hashlib
from functools import cache
from pathlib import Path

__version__ = "0.2.0"


@cache
def code_fingerprint() -> str:
    """Changes with the package's code and weights, also between releases. Stored work is tied to it."""
    root, digest = Path(__file__).parent, hashlib.sha256()
    for path in sorted(path for pattern in ("*.py", "*/*.py", "*/data/*") for path in root.glob(pattern)):
        if path.parent.name != "configs":  # which is inside the package only once that is installed
            digest.update(path.read_bytes())
    return f"{__version__}+{digest.hexdigest()[:16]}"
