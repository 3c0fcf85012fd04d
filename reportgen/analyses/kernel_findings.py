"""What a run's kernels show, in a few sentences."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from reportgen.analyses.kernel_checks import CHECKS
from reportgen.analyses.limiter import LOW_OCCUPANCY, integer_share, local_memory_use, small_grid
from reportgen.analyses.outcome import Outcome
from reportgen.analyses.pressure import BUSY, SATURATED, dominant_stall, pressure
from reportgen.model import stalls
from reportgen.model.formatting import counted, listed, number, percent, quantity
from reportgen.model.names import integer_argument, parse
from reportgen.model.results.kernels import Kernel, Limiter, Stall
from reportgen.model.results.remarks import Finding, Notice
from reportgen.model.results.runs import RunResult

# Findings are shared out among the runs, but each run keeps one.
_MOST_FINDINGS = 12
_MOST_PER_RUN = 5
_MOST_DIAGNOSED = 3
_MOST_WARNINGS_PER_CHECK = 2
_SHARE_THAT_MATTERS = 0.1
_SWEEP_VALUES = 5
_SWEEP_SHARE = 0.9

_WAITS = {
    stalls.MEMORY_WAIT: "wait on data",
    stalls.MEMORY_QUEUE: "wait on a full memory queue",
    stalls.DEPENDENCY: "wait on an earlier instruction",
    stalls.PIPE: "wait to issue",
    stalls.SYNC: "wait on other warps",
    stalls.FETCH: "wait on instruction fetch",
}


def analyze(runs: Sequence[RunResult]) -> Outcome[None]:
    with_kernels = [run for run in runs if run.kernels]
    outcome: Outcome[None] = Outcome()
    for run in with_kernels:
        most = min(_MOST_PER_RUN, max(1, _MOST_FINDINGS // len(with_kernels)))
        findings = sorted(_findings(run), key=lambda finding: -finding.weight)[:most]
        outcome.findings += [replace(found, text=_in_run(run, with_kernels) + found.text) for found in findings]
    for check in CHECKS:
        # The same kernel in a further run would only repeat the warning.
        notices: dict[str, Notice] = {}
        for run in with_kernels:
            for kernel in _important(run):
                if kernel.name not in notices and (clause := check(kernel)):
                    text = f"{_in_run(run, with_kernels)}{kernel.short_name}: {clause}"
                    notices[kernel.name] = Notice(text=text, page="kernels", subject=kernel.id)
        outcome.warnings += _first_few(list(notices.values()))
    return outcome


def _in_run(run: RunResult, runs: Sequence[RunResult]) -> str:
    return f"In {run.label}, " if len(runs) > 1 else ""


def _first_few(notices: list[Notice]) -> list[Notice]:
    kept, rest = notices[:_MOST_WARNINGS_PER_CHECK], len(notices) - _MOST_WARNINGS_PER_CHECK
    if rest > 0:
        kept[-1] = replace(kept[-1], text=f"{kept[-1].text} The same holds for {counted(rest, 'more kernel')}.")
    return kept


def _by_importance(run: RunResult) -> list[Kernel]:
    """Most time first; without times, most traffic."""
    return sorted(run.kernels, key=lambda k: (-(k.launch_s or 0) * k.launches, -(k.dram_bytes or 0), -k.launches))


def _important(run: RunResult) -> list[Kernel]:
    first, *others = _by_importance(run)[:_MOST_DIAGNOSED]
    return [first, *(kernel for kernel in others if kernel.share is None or kernel.share >= _SHARE_THAT_MATTERS)]


def _findings(run: RunResult) -> Iterator[Finding]:
    kernels = _important(run)
    sweep = _swept(run)
    # The slowest variant of a sweep stands for nothing but itself.
    if sweep:
        yield _sweep_total(sweep)
        return
    for kernel in kernels:
        if diagnosis := _diagnosis(kernel, run):
            yield diagnosis
        if spill := _spill(kernel):
            yield spill
    rates = _rates(kernels[0])
    if rates:
        yield rates
    if len(run.kernels) > 1 or not rates:
        yield _largest(kernels[0], run)


def _finding(kernel: Kernel, text: str, weight: float, **fields: Any) -> Finding:
    fields = {"basis": "measured", "page": "kernels", "samples": counted(kernel.launches, "launch")} | fields
    return Finding(text=text, subject=kernel.id, weight=weight, **fields)


def _weight(kernel: Kernel, least: float, most: float) -> float:
    """The more of its run's time a kernel takes, the more a finding about it weighs."""
    return least + (most - least) * (0.5 if kernel.share is None else min(kernel.share, 1))


def _swept(run: RunResult) -> list[Kernel]:
    """The instances of one template, if they take nearly all the time and an integer argument varies among them."""
    families: dict[str, list[Kernel]] = defaultdict(list)
    for kernel in run.kernels:
        if "<" in kernel.name:
            families[parse(kernel.name).base].append(kernel)
    for family in families.values():
        if sum(kernel.share or 0 for kernel in family) >= _SWEEP_SHARE:
            positions = zip(*(parse(kernel.name).template_arguments for kernel in family), strict=False)
            if any(len(set(map(integer_argument, values)) - {None}) >= _SWEEP_VALUES for values in positions):
                return family
    return []


def _sweep_total(family: list[Kernel]) -> Finding:
    times = [kernel.launch_s for kernel in family if kernel.launch_s is not None]
    text = (
        f"{parse(family[0].name).base} runs in {len(family):,} variants, which take from {quantity(min(times), 's')} "
        f"to {quantity(max(times), 's')} per launch."
    )
    return _finding(family[0], text, 0.15, samples=counted(sum(kernel.launches for kernel in family), "launch"))


def _subject(kernel: Kernel, run: RunResult) -> str:
    if len(run.kernels) == 1 or kernel.share is None:
        return kernel.short_name
    return f"{kernel.short_name} ({_share_text(kernel.share, 0)} of the kernel time)"


def _share_text(share: float, decimals: int) -> str:
    """A share of a whole that has other parts, and so is never all of it."""
    return "over 99.9%" if share >= 0.9995 else percent(share, decimals if share < 0.995 else 1)


def _whole(run: RunResult) -> str:
    """What the run's stall shares are shares of, in short."""
    basis = run.stall_basis or ""
    return next((words for words in ("warp cycles", "wave cycles", "warp samples") if words in basis), "stalls")


def _stall_clause(stall: Stall, run: RunResult) -> str:
    reason = stalls.describe(stall.reason)
    # AMD counts waits on memory and on barriers as one.
    waits = "wait on a dependency, usually memory" if stall.reason == "wait_any" else _WAITS.get(reason.group)
    return f"{percent(stall.share, 0)} of {_whole(run)} {waits or f'are put down to {reason.label.lower()}'}"


def _diagnosis(kernel: Kernel, run: RunResult) -> Finding | None:
    subject, limiter, stall = _subject(kernel, run), kernel.limiter, dominant_stall(kernel)
    if limiter and limiter.kind == "size":
        text = f"{subject} {small_grid(kernel) or 'has a grid too small to fill the device'}."
        # A grid alone does not show that the device is a large one, or that nothing else fills it.
        is_counted = "waves_per_sm" in kernel.counters
        weight = _weight(kernel, 0.4, 0.6) if is_counted else _weight(kernel, 0.25, 0.45)
        return _finding(kernel, text, weight, basis="measured" if is_counted else "inferred")
    if limiter and pressure(kernel.counters).sides:
        return _limited(kernel, limiter, run)
    if stall:
        reason = stalls.describe(stall.reason)
        text = f"{subject} stalls mainly for one reason: {_stall_clause(stall, run)} ({reason.label})."
        figure = {"figure": percent(stall.share, 0), "figure_label": f"of {_whole(run)}: {reason.label}"}
        return _finding(kernel, text, _weight(kernel, 0.4, 0.55), page="stalls", **figure)
    return None


def _limited(kernel: Kernel, limiter: Limiter, run: RunResult) -> Finding:
    subject, stall = _subject(kernel, run), dominant_stall(kernel)
    busiest, *others = pressure(kernel.counters).sides
    label = busiest.unit.label
    figure = {"figure": busiest.shown, "figure_label": f"utilization of {label}"}
    if busiest.share >= SATURATED or (limiter.kind != "latency" and busiest.share >= BUSY):
        if limiter.kind == "balanced":
            figures = listed([f"{load.unit.label} ({load.shown})" for load in (busiest, *others)])
            text = f"{subject} {'saturates' if busiest.share >= SATURATED else 'leans evenly on'} {figures}"
        else:
            verb = "is limited by" if busiest.share >= SATURATED else "leans most on"
            rest = "".join(
                f", against {load.shown} for {load.unit.side}" for load in others if load.unit.side != limiter.kind
            )
            text = f"{subject} {verb} {label}: {busiest.shown} utilized{rest}"
        integer = integer_share(kernel) if limiter.kind != "memory" else None
        text += f". {percent(integer, 0)} of its instructions are integer." if integer else "."
        return _finding(kernel, text, _weight(kernel, 0.45, 0.65), **figure)
    clauses = [_stall_clause(stall, run) if stall else f"its busiest unit is {busiest.shown} utilized"]
    if integer := integer_share(kernel):
        clauses.append(f"{percent(integer, 0)} of instructions are integer")
    elif (occupancy := kernel.counters.get("occupancy", 1)) < LOW_OCCUPANCY:
        clauses.append(f"occupancy is {percent(occupancy, 0)}")
    text = f"{subject} saturates nothing: {', and '.join(clauses)}."
    if stall:
        figure = {
            "figure": percent(stall.share, 0),
            "figure_label": f"of {_whole(run)}: {stalls.describe(stall.reason).label}",
        }
    else:
        text += " Latency may be the limit."
    return _finding(kernel, text, _weight(kernel, 0.48, 0.68), **figure)


def _spill(kernel: Kernel) -> Finding | None:
    use = local_memory_use(kernel)
    if use is None:
        return None
    registers = kernel.counters.get("registers")
    beside = f", beside {counted(registers, 'register')} per thread" if registers else ""
    text = f"{kernel.short_name} {use}{beside}. Registers may be spilling, or an array is indexed at run time."
    return _finding(kernel, text, _weight(kernel, 0.33, 0.5))


def _rates(kernel: Kernel) -> Finding | None:
    # Without its tensor-core work, a kernel's FLOP/s would be far too low.
    flop_per_s = None if kernel.tensor_work_uncounted else kernel.flop_per_s
    precision = "tensor-core work" if kernel.precision == "tensor" else (kernel.precision or "arithmetic").upper()
    rates = {precision: (flop_per_s, "FLOP/s"), "DRAM traffic": (kernel.dram_bytes_per_s, "B/s")}
    shown = {label: quantity(value, unit) for label, (value, unit) in rates.items() if value}
    if not shown:
        return None
    text = f"{kernel.short_name} reaches {listed([f'{rate} of {label}' for label, rate in shown.items()])}"
    if flop_per_s and kernel.intensity:
        text += f" ({number(kernel.intensity)} FLOP/B)"
    text += f" in {quantity(kernel.launch_s, 's')} per launch"
    text += f", a time taken from {kernel.borrowed_time.source}." if kernel.borrowed_time else "."
    label, figure = next(iter(shown.items()))
    basis = "estimated" if kernel.borrowed_time else "measured"
    return _finding(kernel, text, _weight(kernel, 0.25, 0.33), basis=basis, figure=figure, figure_label=label)


def _largest(kernel: Kernel, run: RunResult) -> Finding:
    """Where the run's kernel time goes or, without times, its traffic or its launches."""
    name, count = kernel.short_name, len(run.kernels)
    if kernel.total_s is not None and (count == 1 or kernel.share is None):
        each = quantity(kernel.launch_s, "s")
        in_all = f", {quantity(kernel.total_s, 's')} in all" if kernel.launches > 1 else ""
        return _finding(
            kernel, f"{name} takes {each} per launch{in_all}.", 0.25, figure=each, figure_label="per launch"
        )
    if kernel.total_s is not None and kernel.share is not None:
        share, total_s = _share_text(kernel.share, 1), sum(other.total_s or 0 for other in run.kernels)
        text = (
            f"{name} takes the most time of {count:,} kernels: {share}, or {quantity(kernel.total_s, 's')} of "
            f"{quantity(total_s, 's')}."
        )
        figure = percent(kernel.share)
        return _finding(kernel, text, _weight(kernel, 0.3, 0.39), figure=figure, figure_label="of the kernel time")
    heaviest = max(run.kernels, key=lambda other: other.dram_bytes or 0)
    if heaviest.dram_bytes:
        each = quantity(heaviest.dram_bytes / heaviest.launches, "B")
        share = _share_text(heaviest.dram_bytes / sum(other.dram_bytes or 0 for other in run.kernels), 1)
        among = f", {share} of the traffic of {count:,} kernels" if count > 1 else ""
        text = f"{heaviest.short_name} moves {each} per launch to and from DRAM{among}.{_untimed(heaviest)}"
        return _finding(heaviest, text, 0.2, figure=each, figure_label="DRAM traffic per launch")
    return _finding(kernel, f"{name} {_best_known(kernel)}.{_untimed(kernel)}", 0.15)


def _best_known(kernel: Kernel) -> str:
    if work := max((kernel.counters.get(f"flop_{p}", 0) for p in ("fp16", "fp32", "fp64", "tensor")), default=0):
        return f"does {quantity(work, 'FLOP')} per launch"
    if occupancy := kernel.counters.get("occupancy"):
        return f"reaches {percent(occupancy)} occupancy"
    return f"is launched {'once' if kernel.launches == 1 else f'{kernel.launches:,} times'}"


def _untimed(kernel: Kernel) -> str:
    return "" if kernel.launch_s else " The capture has no times: add one that has, for rates."
