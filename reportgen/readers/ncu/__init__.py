"""Readers for Nsight Compute."""

from reportgen.readers.ncu import variants
from reportgen.readers.reader import Reader

READERS: tuple[Reader, ...] = (
    Reader(
        name="ncu-json",
        tool="Nsight Compute",
        title="Metrics as JSON, by variant",
        capture="your own script, over ncu --csv",
        feeds=("kernels", "stalls", "fusion", "roofline"),
        claims=variants.claims,
        read=variants.read,
    ),
)
