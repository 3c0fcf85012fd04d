"""Each kernel's figures, from a trace's events."""

from __future__ import annotations

import numpy as np

from reportgen.model.events import Activity, Events, LaunchShape
from reportgen.model.ids import anchor
from reportgen.model.metric import from_samples
from reportgen.model.results.kernels import Kernel, ShapeTime
from reportgen.model.units import NS_PER_S
from reportgen.summarize.shapes import MAX_SHAPES, Geometry, listed_and_rest, samples_kept
from reportgen.summarize.trace import Rows, groups


def geometry_numbers(events: Events) -> tuple[list[Geometry], Rows]:
    """The distinct geometries, and a table from the `shape` column to their numbers. MISSING indexes its end."""
    index: dict[Geometry, int] = {}
    table = [index.setdefault(Geometry(s.grid, s.block), len(index)) for s in [*events.shapes, LaunchShape()]]
    return list(index), np.array(table, dtype=np.intp)


def traced_kernels(events: Events, run_name: str, budget_share: float) -> list[Kernel]:
    gpu = events.gpu
    launched = np.flatnonzero(gpu.activity == Activity.KERNEL)
    names, shapes, durations_ns = gpu.name[launched], gpu.shape[launched], (gpu.end_ns - gpu.start_ns)[launched]
    geometries, number_of_shape = geometry_numbers(events)
    by_kernel = [(rows, groups(number_of_shape[shapes[rows]])) for rows in groups(names)]
    most = samples_kept(sum(1 + min(len(parts), MAX_SHAPES) for _, parts in by_kernel), budget_share)
    kernels = []
    for rows, parts in by_kernel:
        name, times_s = events.names[names[rows[0]]], durations_ns[rows] / NS_PER_S
        time = from_samples(times_s, "s", most=most)
        found = [geometries[number_of_shape[shapes[rows[part[0]]]]] for part in parts]
        entries = []
        for geometry, members in listed_and_rest(found, [float(times_s[part].sum()) for part in parts]):
            own = times_s[np.concatenate([parts[member] for member in members])]
            own_time = time if len(own) == len(rows) else from_samples(own, "s", most=most)
            entries.append(ShapeTime(grid=geometry.grid, block=geometry.block, launches=len(own), time=own_time))
        kernel = Kernel(
            id=anchor("kernel", run_name, name),
            name=name,
            short_name=name,
            place="GPU events",
            launches=len(rows),
            total_s=int(durations_ns[rows].sum()) / NS_PER_S,
            time=time,
            shapes=tuple(entries),
            counters=_resources([events.shapes[shape] for shape in np.unique(shapes[rows]) if shape >= 0]),
        )
        kernels.append(kernel)
    return kernels


def _resources(shapes: list[LaunchShape]) -> dict[str, float]:
    values = {
        "registers": [shape.registers for shape in shapes if shape.registers is not None],
        "shared_memory_bytes": [s.shared_memory_bytes for s in shapes if s.shared_memory_bytes is not None],
    }
    return {name: float(max(known)) for name, known in values.items() if known}
