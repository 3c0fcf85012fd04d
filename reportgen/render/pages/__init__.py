"""The pages, in the order of the menu. The overview comes first and the data page last."""

from reportgen.render.pages import (
    benchmarks,
    changes,
    data,
    fusion,
    graphs,
    kernels,
    overview,
    ranks,
    regions,
    roofline,
    scaling,
    stalls,
    timeline,
    trends,
)

PAGES = (
    overview.PAGE,
    changes.PAGE,
    fusion.PAGE,
    graphs.PAGE,
    kernels.PAGE,
    stalls.PAGE,
    timeline.PAGE,
    scaling.PAGE,
    roofline.PAGE,
    benchmarks.PAGE,
    regions.PAGE,
    ranks.PAGE,
    trends.PAGE,
    data.PAGE,
)
