"""The exit codes, which scripts rely on."""

DONE = 0
# Only with --fail-on-regression. Nothing else exits 1.
REGRESSION = 1
# Also a gate that compared nothing. It outranks a regression.
BAD_INPUT = 2
PUBLISH_FAILED = 3
FAULT = 70
INTERRUPTED = 130
