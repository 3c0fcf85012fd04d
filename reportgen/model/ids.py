"""Ids that are safe in anchors and file names, and the same from build to build."""

from __future__ import annotations

import hashlib
import re

_READABLE_LENGTH = 32


def anchor(kind: str, *parts: str) -> str:
    """`kind`, a readable piece of the last part, and a hash of all parts: `kernel-add-one-3f9a1c22`."""
    digest = hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).hexdigest()[:8]
    readable = re.sub(r"[^a-z0-9]+", "-", parts[-1][:_READABLE_LENGTH].lower()).strip("-")
    return "-".join(filter(None, (kind, readable, digest)))
