"""What holds a kernel back, with the evidence for it."""

from __future__ import annotations

from msgspec.structs import replace

from reportgen.model.results.kernels import Kernel


def with_diagnosis(kernel: Kernel) -> Kernel:
    """The kernel with its instruction mix."""
    counts = {name: value for name, value in kernel.counters.items() if name.startswith("inst_")}
    total = sum(counts.values())
    if not total or not {"inst_integer", "inst_load_store", "inst_control"} <= counts.keys():
        return kernel
    return replace(kernel, instruction_mix={name: value / total for name, value in counts.items()})
