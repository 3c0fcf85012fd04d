"""A synthetic training run: seeded kernel launches that each trace format is written from, and their true totals."""

from __future__ import annotations

import random
from collections.abc import Iterable, Iterator
from typing import NamedTuple

STEPS = 10
COMPUTE_STREAM, COLLECTIVE_STREAM = 7, 20
CALL_AFTER_NS = 4_000

# Each kernel's launches and nanoseconds, by name.
Totals = dict[str, tuple[int, int]]


class Kind(NamedTuple):
    operator: str
    name: str
    typical_ns: float
    registers: int
    stream: int = COMPUTE_STREAM


class Launch(NamedTuple):
    kind: Kind
    step: int
    correlation: int
    operator_start_ns: int
    operator_ns: int
    call_ns: int
    start_ns: int
    end_ns: int
    blocks: int
    shared_bytes: int

    @property
    def call_start_ns(self) -> int:
        return self.operator_start_ns + CALL_AFTER_NS


_ADD = "at::native::BinaryFunctor<float, float, float, at::native::MulFunctor<float> >, std::array<char*, 3ul>"
_MEAN = "at::native::ReduceOp<float, at::native::MeanOps<float, float, float>, unsigned int, float, 4>"
_FAMILIES = (
    ("aten::mm", "sm90_xmma_gemm_f16f16_f16f32_f32_nt_n_tilesize256x{}x32_warpgroupsize2x1x1_execute_kernel", 70),
    ("aten::mul", f"void at::native::elementwise_kernel<{{}}, {_ADD} >(int, {_ADD})", 6),
    ("aten::mean", f"void at::native::reduce_kernel<{{}}, 1, {_MEAN} >({_MEAN})", 14),
    ("aten::softmax", "triton_red_fused_softmax_masked_fill_{}", 9),
    ("aten::attention", "void attention_kernel<AttentionTraits<{}, 128, 64, 4, cutlass::half_t>, true>(Params)", 110),
)
_COLLECTIVE = Kind(
    "nccl:all_reduce", "ncclDevKernel_AllReduce_Sum_f16_RING_LL(ncclDevKernelArgs)", 400_000, 96, COLLECTIVE_STREAM
)


def launches(count: int, rank: int = 0) -> Iterator[Launch]:
    """201 kernels on two streams, in launch order. The host waits for the device at the end of each step."""
    chance = random.Random(7)
    kinds = [
        Kind(operator, name.format(16 * size), typical_us * chance.uniform(400, 2000), 16 + size * 2)
        for size in range(1, 41)
        for operator, name, typical_us in _FAMILIES
    ]
    chance.shuffle(kinds)
    chance.seed(rank)
    host_ns = 1_000_000
    free_ns = dict.fromkeys((COMPUTE_STREAM, COLLECTIVE_STREAM), 0)
    for step in range(STEPS):
        for index in range(count * step // STEPS, count * (step + 1) // STEPS):
            kind = _COLLECTIVE if chance.random() < 0.02 else kinds[int(chance.random() ** 2 * len(kinds))]
            operator_ns, call_ns = chance.randrange(18_000, 60_000), chance.randrange(3_000, 9_000)
            queued_ns = host_ns + CALL_AFTER_NS + call_ns + 3_000
            start_ns = max(queued_ns, free_ns[kind.stream] + chance.randrange(1_200, 3_000))
            end_ns = free_ns[kind.stream] = start_ns + int(kind.typical_ns * chance.lognormvariate(0, 0.15))
            blocks, shared_bytes = 66 << chance.randrange(7), 1024 << chance.randrange(5)
            yield Launch(kind, step, index + 1, host_ns, operator_ns, call_ns, start_ns, end_ns, blocks, shared_bytes)
            host_ns += operator_ns + chance.randrange(2_000, 12_000)
        host_ns = max(host_ns, *free_ns.values()) + 50_000


def spans(count: int, rank: int = 0, *, whole_us: bool = False) -> list[tuple[int, int, str]]:
    """Each launch's start, end and name. `whole_us` rounds starts up and ends down, as HTA does."""
    unit = 1000 if whole_us else 1
    return [
        (-(-each.start_ns // unit) * unit, each.end_ns // unit * unit, each.kind.name) for each in launches(count, rank)
    ]


def totals(named_spans: Iterable[tuple[int, int, str]]) -> Totals:
    found: Totals = {}
    for start_ns, end_ns, name in named_spans:
        count, total_ns = found.get(name, (0, 0))
        found[name] = (count + 1, total_ns + end_ns - start_ns)
    return found


def idle_ns(named_spans: Iterable[tuple[int, int, str]]) -> int:
    """The time with no kernel running, between the first and the last."""
    ordered = sorted(named_spans)
    idle, reached_ns = 0, ordered[0][0]
    for start_ns, end_ns, _ in ordered:
        idle += max(0, start_ns - reached_ns)
        reached_ns = max(reached_ns, end_ns)
    return idle
