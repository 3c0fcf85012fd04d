import pytest

from reportgen.model import stalls


# The pairs of NVIDIA's table for moving from nvprof to Nsight Compute.
@pytest.mark.parametrize(
    ("nvprof", "ncu"),
    [
        ("memory_dependency", ["long_scoreboard"]),
        ("exec_dependency", ["short_scoreboard", "wait"]),
        ("inst_fetch", ["no_instruction"]),
        ("constant_memory_dependency", ["imc_miss"]),
        ("memory_throttle", ["drain", "lg_throttle"]),
        ("pipe_busy", ["math_pipe_throttle", "mio_throttle"]),
        ("sync", ["barrier", "membar"]),
        ("texture", ["tex_throttle"]),
    ],
)
def test_both_tools_reasons_fall_in_one_group_and_have_advice(nvprof, ncu):
    reasons = [stalls.describe(reason) for reason in (nvprof, *ncu)]
    [group] = {reason.group for reason in reasons}
    assert group != stalls.OTHER
    assert all(reason.advice for reason in reasons)


@pytest.mark.parametrize("reason", ["selected", "not_selected", "active_inst_any"])
def test_issuing_or_being_ready_is_no_stall(reason):
    assert not stalls.describe(reason).is_stall


def test_an_unknown_reason_keeps_its_name():
    reason = stalls.describe("future_throttle")
    assert (reason.label, reason.group, reason.advice) == ("Future throttle", stalls.OTHER, None)
