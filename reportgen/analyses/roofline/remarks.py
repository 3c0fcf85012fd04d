"""One run's rooflines in words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from reportgen.model.formatting import counted, factor, listed, number, percent, quantity, signed_percent
from reportgen.model.noise import NOISY_CV, is_noisy
from reportgen.model.results.remarks import Basis, Finding, Notice
from reportgen.model.results.rooflines import Roof, Roofline, RooflinePoint
from reportgen.model.results.runs import RunResult

_DRIFT = 0.05
_MOST_NAMED = 5
_NEAR_ROOF = 0.6
# Caches and boost clocks lift a kernel a little over a roof that was measured with another.
_FAR_ABOVE = 1.1


def findings_for(run: RunResult, rooflines: Sequence[Roofline]) -> Iterator[Finding]:
    last = rooflines[-1]
    primary = [point for point in last.points if point.primary]
    judged = [point for point in primary if point.bound]
    surprises = [*_changes_of_bound(rooflines), *_far_above(rooflines)]
    if surprises:
        yield _finding(run, last, "; ".join(surprises[:3]) + ".", judged, 0.72)
    if judged:
        yield _against_roofs(run, last, judged, 0.5 if surprises else 0.7 if run.measured_points else 0.6)
    elif partly := [point for point in primary if point.bandwidth_share or point.compute_share]:
        yield _against_one_roof(run, last, partly[0])
    elif not last.points and (roofs := [roof for roof in last.roofs if not roof.auxiliary]):
        peaks = listed([f"{_peak(roof)} ({roof.name})" for roof in _main_roofs(roofs)])
        yield _finding(run, last, f"{last.label} gives peaks of {peaks}, but no kernel to set against them.", [], 0.2)
    if scaling := _scaling(last):
        yield _finding(run, last, scaling, judged, 0.45)


def _finding(
    run: RunResult,
    roofline: Roofline,
    text: str,
    points: Sequence[RooflinePoint],
    weight: float,
    figure: tuple[str, str] | tuple[None, None] = (None, None),
) -> Finding:
    basis: Basis = "estimated" if any(point.basis == "estimated" for point in points) else "measured"
    samples = counted(len(points), "kernel") if points else counted(len(roofline.roofs), "roof")
    counts = {point.flop_per_s.count for point in run.measured_points}
    if points and len(counts) == 1 and (count := counts.pop()):
        samples += f", {counted(count, 'sample')} each"
    elif len(points) == 1 and points[0].kernel:
        samples = counted(next(k.launches for k in run.kernels if k.id == points[0].kernel), "launch")
    return Finding(
        text=text,
        basis=basis,
        samples=samples,
        page="roofline",
        subject=roofline.id,
        figure=figure[0],
        figure_label=figure[1],
        weight=weight,
    )


def _changes_of_bound(rooflines: Sequence[Roofline]) -> Iterator[str]:
    bounds = {point.name: point.bound for point in rooflines[0].points if point.primary and point.bound}
    for roofline in rooflines[1:]:
        turned = [p for p in roofline.points if p.primary and p.bound and bounds.get(p.name, p.bound) != p.bound]
        for bound in ("memory", "compute"):
            if names := [point.name for point in turned if point.bound == bound]:
                verb = "turns" if len(names) == 1 else "turn"
                yield f"{listed(names)} {verb} {bound}-bound{_with_threads(roofline)}"
        bounds |= {point.name: point.bound for point in turned if point.bound}


def _far_above(rooflines: Sequence[Roofline]) -> Iterator[str]:
    above = [(_share(p), p, r) for r in rooflines for p in r.points if p.primary and _share(p) > _FAR_ABOVE]
    if above:
        share, point, roofline = max(above, key=lambda entry: entry[0])
        size = percent(share, 0) + _with_threads(roofline)
        yield f"{point.name} exceeds its roof ({size}), so that roof does not describe it"


def _against_roofs(run: RunResult, roofline: Roofline, points: Sequence[RooflinePoint], weight: float) -> Finding:
    top = points[0]
    if len(points) > _MOST_NAMED and 2 * len({point.series for point in points}) <= len(points):
        return _finding(run, roofline, _sweep_text(roofline, points), points, weight)
    if not top.kernel:
        top = min(points, key=_share)
    figure = (percent(top.share, 0), f"of its roof: {top.name}")
    if not top.kernel and len(points) > 1:
        ordered = sorted(points, key=_share, reverse=True)
        shown = ordered if len(points) <= _MOST_NAMED else [ordered[0], ordered[-1]]
        shares = [f"{point.name} {percent(point.share, 0)} ({point.bound}-bound)" for point in shown]
        values = listed(shares, _MOST_NAMED) if shown is ordered else "from " + " to ".join(shares)
        return _finding(run, roofline, f"Share of the roof{_with_threads(roofline)}: {values}.", points, weight, figure)
    rates = f"{quantity(top.flop_per_s, 'FLOP/s')} of {quantity(top.attainable_flop_per_s, 'FLOP/s')}"
    place = f"{number(top.intensity)} FLOP/B{'' if top.level == 'dram' else f' at {top.level.upper()}'}"
    if _share(top) >= _NEAR_ROOF:
        text = f"{top.name} is {top.bound}-bound, at {percent(top.share, 0)} of its roof ({rates} at {place})."
    else:
        # So far below it, the roof is not what holds the kernel back.
        text = f"{top.name} reaches only {percent(top.share, 0)} of its {top.bound} roof ({rates} at {place})."
    return _finding(run, roofline, text, [top], weight, figure)


def _sweep_text(roofline: Roofline, points: Sequence[RooflinePoint]) -> str:
    parts = []
    for bound in ("memory", "compute"):
        if shares := sorted(_share(point) for point in points if point.bound == bound):
            span = " to ".join(dict.fromkeys(percent(share, 0) for share in (shares[0], shares[-1])))
            middle = percent(shares[len(shares) // 2], 0)
            parts.append(f"{counted(len(shares), f'{bound}-bound point')} at {span} of the roof (median {middle})")
    ridges = sorted(point.ridge for point in points if point.ridge)
    ridge = " to ".join(dict.fromkeys(map(number, (ridges[0], ridges[-1]))))
    course = "crosses" if len(parts) > 1 else "stays on one side of"
    return f"The sweep in {roofline.label} {course} the ridge at {ridge} FLOP/B, with {' and '.join(parts)}."


def _against_one_roof(run: RunResult, roofline: Roofline, point: RooflinePoint) -> Finding:
    known, missing = ("bandwidth", "compute") if point.bandwidth_share else ("peak", "memory")
    roof = f"{(point.memory_roof or point.compute_roof or '').upper()} {known}"
    share = percent(_share(point), 0)
    text = f"{point.name} reaches {share} of the {roof}. With no {missing} roof for it, its bound is unknown."
    return _finding(run, roofline, text, [point], 0.4, (share, f"of the {roof}"))


def _scaling(roofline: Roofline) -> str | None:
    kernels = sorted((each for each in roofline.thread_scaling if each.kind == "kernel"), key=lambda each: each.speedup)
    if not kernels:
        return None
    ends = " to ".join(dict.fromkeys(f"{factor(each.speedup)} ({each.name})" for each in (kernels[0], kernels[-1])))
    text = f"From {kernels[0].baseline_threads} to {roofline.threads} threads, kernels speed up {ends}"
    speedups = {each.name: each.speedup for each in roofline.thread_scaling if each.kind == "roof"}
    spans = []
    for kind, word in (("compute", "the compute peak"), ("memory", "bandwidth")):
        values = sorted(
            speedups[r.name] for r in roofline.roofs if r.kind == kind and not r.auxiliary and r.name in speedups
        )
        if values:
            spans.append(f"{word} scales {' to '.join(dict.fromkeys(map(factor, (values[0], values[-1]))))}")
    return f"{text}; {' and '.join(spans)}." if spans else f"{text}."


def warnings_for(rooflines: Sequence[Roofline]) -> Iterator[Notice]:
    def notice(text: str) -> Notice:
        return Notice(
            text=f"{rooflines[0].label if len(rooflines) == 1 else 'Roofline'}: {text}",
            page="roofline",
            subject=rooflines[0].id,
        )

    points = [(point, roofline) for roofline in rooflines for point in roofline.points]
    above = sorted(
        (pair for pair in points if pair[0].primary and "above roof" in pair[0].flags),
        key=lambda pair: -_share(pair[0]),
    )
    if above:
        names = listed([f"{p.name}{_with_threads(r)} ({percent(_share(p), 0)})" for p, r in above], 3)
        yield notice(f"{names} {'lies above its' if len(above) == 1 else 'lie above their'} roof.")
    roofs = [(roof, roofline) for roofline in rooflines for roof in roofline.roofs]
    drifted = [
        f"{o.name}{_with_threads(r)} ({signed_percent(o.drift)})" for o, r in roofs if abs(o.drift or 0) > _DRIFT
    ]
    if drifted:
        yield notice(f"between two timings, the roof moved for {listed(drifted)}, so the machine was not steady.")
    noisy = [
        f"{point.name}{'' if point.primary else f' from {point.level.upper()}'}{_with_threads(roofline)}"
        for point, roofline in points
        if "noisy" in point.flags and (point.primary or not point.kernel)
    ] + [f"the {roof.name} roof{_with_threads(roofline)}" for roof, roofline in roofs if is_noisy(roof.spread)]
    if noisy:
        yield notice(
            f"{listed(noisy, 3)} {'varies' if len(noisy) == 1 else 'vary'} by over {percent(NOISY_CV, 0)} (cv)."
        )


def _share(point: RooflinePoint) -> float:
    """Of the nearer of the roofs that are known."""
    return max(point.compute_share or 0, point.bandwidth_share or 0)


def _with_threads(roofline: Roofline) -> str:
    return f" at {counted(roofline.threads, 'thread')}" if roofline.threads else ""


def _main_roofs(roofs: Sequence[Roof]) -> Sequence[Roof]:
    return [roof for roof in roofs if roof.name in ("fp32", "fp64", "dram")] or roofs


def _peak(roof: Roof) -> str:
    return quantity(roof.value, "FLOP/s" if roof.kind == "compute" else "B/s")
