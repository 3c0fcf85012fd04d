"""What the names in ROCm's tools stand for: a kernel, a copy or a host call."""

from __future__ import annotations

import re
from functools import lru_cache

_DESCRIPTOR = re.compile(r"(?: ?\[clone \.kd\]| ?\(\.kd\)|\.kd)$")
_TRANSFER = re.compile(
    r"MEMORY_COPY_\w+|(?:HOST|DEVICE)_TO_(?:HOST|DEVICE)|Copy(?:Host|Device)To(?:Host|Device)(?:2D)?|FillBuffer"
    r"|async-copy|<barrier packet>|Unknown command type"
)
# Libraries name their kernels alike (hipblaslt..., rocblas_...), so only the runtimes' own prefixes count.
_HOST_CALL = re.compile(
    r"(?:(?:__)?hip|hiprtc|roctx|rocDec|rocJpeg|nccl(?!Kernel|Dev))[A-Z][A-Za-z0-9]*(?:_spt|_v\d+)?|hsa_[a-z0-9_]+"
)
_LAUNCH_CALL = re.compile(r"hip\w*Launch\w*Kernel\w*|hipLaunchByPtr")


@lru_cache(maxsize=1 << 15)
def kernel_name(symbol: str) -> str:
    """The name without the suffix of its kernel descriptor, which each tool spells differently."""
    return _DESCRIPTOR.sub("", symbol) or symbol


def is_transfer(name: str) -> bool:
    """Whether this is a copy, a fill or a barrier that the runtime reports beside the kernels."""
    return _TRANSFER.fullmatch(name) is not None


def is_host_call(name: str) -> bool:
    return _HOST_CALL.fullmatch(name) is not None


def is_launch_call(name: str) -> bool:
    """Whether one such call starts exactly one kernel."""
    return _LAUNCH_CALL.fullmatch(name) is not None and "Multi" not in name
