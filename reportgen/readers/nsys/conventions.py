"""What every Nsight Systems output has in common."""

from __future__ import annotations

import re

TOOL = "Nsight Systems"
GRAPH_NAME = "CUDA graph"
NO_KERNELS = (
    "The capture holds no kernels. Capture them with: nsys profile --trace=cuda,nvtx PROGRAM, "
    "and check that the program reaches the GPU while the capture is on."
)
UNTIMED = "GPU events that Nsight Systems did not time (their start and end are 0)"

# A global id packs the machine, the process and the thread; the thread takes the low bits.
THREAD_BITS = 24

_API_VERSION = re.compile(r"_v\d{4,}$")


def call_name(name: str) -> str:
    """`cudaLaunchKernel_v7000` without the version of the runtime that introduced it."""
    return _API_VERSION.sub("", name)
