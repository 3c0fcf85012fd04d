"""When a result varies too much to be trusted."""

from __future__ import annotations

from reportgen.model.metric import Metric

NOISY_CV = 0.05


def is_noisy(metric: Metric | None) -> bool:
    return metric is not None and (metric.cv or 0) > NOISY_CV
