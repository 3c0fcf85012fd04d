"""Finding the kernels that a shorter sequence replaces. No saving is required, or failed fusions would vanish."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from reportgen.analyses import label_words
from reportgen.analyses.captures.likeness import best_of, devices_differ, geometries
from reportgen.analyses.pairs.workloads import Match, Matches, Workload
from reportgen.model.formatting import counted, listed
from reportgen.model.names import parse
from reportgen.model.results.kernels import Kernel

# A fused kernel may handle this many elements in each thread.
_VECTOR_WIDTH = 8
# Of the candidate's launches: with this many unchanged, the two are one program.
_MOSTLY_SHARED = 0.3
_FILLER = {"kernel", "void", "cuda", "gpu", "device", "global", "impl", "op", "at", "native", "triton"}


@dataclass(frozen=True)
class _Signs:
    """What speaks for a pair."""

    # The labels say fused against not; or new against old. Either way they otherwise name the same thing.
    labelled: bool
    contrasted: bool
    # A new kernel is called fused, or is named after the kernels that it replaces.
    called_fused: bool
    named_after: bool
    # The least ratio of threads between a new kernel and a replaced one. None where that is unknown.
    size_ratio: float | None
    # Whether the new kernels' traffic, or else time, is of the order of what they replace.
    plausible_amount: bool
    shared: float

    @property
    def same_size(self) -> bool:
        return self.size_ratio == 1

    @property
    def plausible_size(self) -> bool:
        return self.size_ratio is None or self.size_ratio <= _VECTOR_WIDTH


def match_fusions(workloads: Sequence[Workload]) -> Matches:
    found = Matches([], [])
    named = [workload for workload in workloads if workload.phase.members]
    for candidate in named:
        judged = [each for baseline in named if (each := _judged(baseline, candidate))]
        best = best_of(judged, lambda each: each[2])
        if len(best) > 1:
            rivals = listed([match.baseline.label for match, _, _ in best])
            found.offered.append(replace(best[0][0], evidence=f"{rivals} fit equally well as its baseline."))
        elif best:
            (found.applied if best[0][1] else found.offered).append(best[0][0])
    return found


def _judged(baseline: Workload, candidate: Workload) -> tuple[Match, bool, tuple[float, ...]] | None:
    """The pair, whether the evidence is enough to act on, and its rank among the candidate's other baselines."""
    if baseline is candidate or baseline.phase.mode != candidate.phase.mode or baseline.run.tool != candidate.run.tool:
        return None
    fewer = baseline.total_launches - candidate.total_launches >= 0.5
    if not (fewer or label_words.says_fused(candidate.run.label)) or devices_differ(baseline.run, candidate.run):
        return None
    removed, added = baseline.beyond(candidate), candidate.beyond(baseline)
    signs = _signs(baseline, candidate, removed, added)
    # Other template arguments alone make a variant of a kernel, not a fusion.
    renamed = _bases(candidate, added) - _bases(baseline, baseline.kernels)
    if not ((fewer and renamed) or (signs.labelled and (fewer or signs.shared))):
        return None
    enough = _is_enough(signs, baseline, candidate)
    if not (enough or _is_worth_offering(signs, baseline, candidate)):
        return None
    evidence, countable = _evidence(signs, removed, added), _iterations_agree(baseline, candidate)
    if not countable:
        evidence += " Their iterations could not be lined up: state them in [[run]]."
    sure = signs.labelled or signs.called_fused or signs.named_after
    score = (
        enough,
        baseline.run.inputs[0] == candidate.run.inputs[0],
        signs.labelled,
        signs.contrasted,
        signs.same_size,
        -len(label_words.subject_words(baseline.run.label) ^ label_words.subject_words(candidate.run.label)),
        label_words.says_earlier(baseline.run.label),
    )
    return Match(baseline, candidate, "measured" if sure else "inferred", evidence), enough and countable, score


def _is_enough(signs: _Signs, baseline: Workload, candidate: Workload) -> bool:
    named = signs.called_fused or signs.named_after
    if baseline.run is candidate.run:
        # The phases of one program are usually different work.
        return signs.named_after or (signs.called_fused and signs.same_size)
    if signs.labelled or (signs.contrasted and (named or signs.same_size or signs.shared >= _MOSTLY_SHARED)):
        return True
    if baseline.run.inputs[0] == candidate.run.inputs[0]:
        by_amount = signs.size_ratio is None and signs.plausible_amount
        return signs.same_size or by_amount or (signs.plausible_size and (named or signs.contrasted))
    return signs.named_after and signs.plausible_size and (signs.called_fused or signs.same_size)


def _is_worth_offering(signs: _Signs, baseline: Workload, candidate: Workload) -> bool:
    one_word_apart = label_words.words_apart(baseline.run.label, candidate.run.label) <= 2
    akin = signs.same_size or signs.called_fused or signs.shared >= _MOSTLY_SHARED
    return baseline.run is not candidate.run and one_word_apart and akin and signs.plausible_amount


def _signs(baseline: Workload, candidate: Workload, removed: Iterable[str], added: Iterable[str]) -> _Signs:
    before, after = baseline.run.label, candidate.run.label
    old, new = [baseline.kernels[key] for key in removed], [candidate.kernels[key] for key in added]
    subjects = sorted((label_words.subject_words(before), label_words.subject_words(after)), key=len)
    kept = sum(min(count, baseline.launches.get(key, 0.0)) for key, count in candidate.launches.items())
    shared = kept / candidate.total_launches
    one_file = baseline.run.inputs[0] == candidate.run.inputs[0]
    # `softmax` against `softmax fused`, but not `resnet` against `fused`, unless they share kernels or a file.
    alike = subjects[0] == subjects[1] or (subjects[0] < subjects[1] and (bool(shared) or one_file))
    opposed = label_words.says_fused(after) and not label_words.says_fused(before)
    reversed_roles = label_words.says_fused(before) or label_words.says_earlier(after)
    return _Signs(
        labelled=alike and before != after and (opposed or (label_words.says_separate(before) and not reversed_roles)),
        contrasted=subjects[0] == subjects[1]
        and before != after
        and not reversed_roles
        and (label_words.says_earlier(before) or label_words.says_later(after)),
        called_fused=any(label_words.says_fused(parse(kernel.name).base) for kernel in new)
        and not any(label_words.says_fused(parse(kernel.name).base) for kernel in old),
        named_after=_named_after(old, new),
        size_ratio=_size_ratio(old, new),
        plausible_amount=_plausible_amount(baseline, candidate),
        shared=shared,
    )


def _plausible_amount(baseline: Workload, candidate: Workload) -> bool:
    """A fused kernel still reads about one kernel's input, and hardly costs more than all of them."""
    for metric in ("dram_bytes", "l2_bytes", "kernel_s"):
        before, after = baseline.mean(metric), candidate.mean(metric)
        if before and after:
            return before / baseline.total_launches / 2 <= after <= 2 * before
    return False


def _bases(workload: Workload, keys: Iterable[str]) -> set[str]:
    return {parse(workload.kernels[key].name).base for key in keys}


def _named_after(old: Sequence[Kernel], new: Sequence[Kernel]) -> bool:
    """Whether, as in `bias_relu`, one new name starts or holds the leading words of two replaced kernels."""
    leading = {own[0] for kernel in old if (own := _name_words(kernel))}
    return len(old) <= 2 * _VECTOR_WIDTH and any(len(leading.intersection(_name_words(kernel))) > 1 for kernel in new)


def _name_words(kernel: Kernel) -> list[str]:
    name = parse(kernel.name).base.rpartition("::")[2]
    return [word for word in label_words.words(name) if len(word) > 2 and word.isalpha() and word not in _FILLER]


def _size_ratio(old: Sequence[Kernel], new: Sequence[Kernel]) -> float | None:
    """For the new kernel that fits worst."""

    def sizes_of(kernel: Kernel) -> set[int]:
        return {blocks * threads for blocks, threads in geometries(kernel)} - {0}

    sizes = {size for kernel in old for size in sizes_of(kernel)}
    ratios = [min(max(a / b, b / a) for a in own for b in sizes) for own in map(sizes_of, new) if own and sizes]
    return max(ratios, default=None)


def _iterations_agree(baseline: Workload, candidate: Workload) -> bool:
    """False where one side's "iteration" may be many, so that every figure would be off by that factor."""
    kept = baseline.launches.keys() & candidate.launches.keys()
    if any(abs(baseline.launches[key] - candidate.launches[key]) < 0.5 for key in kept):
        return True
    if baseline.phase.iterations == candidate.phase.iterations:
        return True
    unsplit = (side for side in (baseline, candidate) if side.phase.source == "whole run")
    return not kept and all(side.total_launches < 2 * len(side.launches) for side in unsplit)


def _evidence(signs: _Signs, removed: dict[str, float], added: dict[str, float]) -> str:
    gone, come = round(sum(removed.values())), counted(round(sum(added.values())), "launch")
    by_amount = signs.size_ratio is None and signs.plausible_amount
    reasons = {
        "their labels say so": signs.labelled,
        "their labels read as before and after": signs.contrasted and not signs.labelled,
        "a new kernel is called fused": signs.called_fused,
        "a new kernel is named after those it replaces": signs.named_after,
        "the kernels have the same number of threads": signs.same_size,
        "their traffic or time is of one order": by_amount and not signs.labelled,
        "their other kernels are the same": signs.shared >= _MOSTLY_SHARED,
    }
    change = f"In each iteration, {come} {'take' if come.endswith('es') else 'takes'} the place of {gone:,}"
    if not (added and removed):
        change = f"Each iteration gains {come} and loses {gone:,}"
    return "; ".join([change, *(reason for reason, holds in reasons.items() if holds)]) + "."
