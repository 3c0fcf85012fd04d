import pytest

from reportgen.readers.amd.counters import CounterSet


def derive(**raw):
    return CounterSet(raw).derive(raw)


def test_mi300_reads_come_in_three_sizes_and_need_all_three_counts():
    reads = {"TCC_EA0_RDREQ_sum": 100, "TCC_EA0_RDREQ_32B_sum": 10}
    assert derive(**reads, TCC_BUBBLE_sum=70)[0] == {"dram_read_bytes": 320 + 20 * 64 + 70 * 128}
    assert derive(**reads)[0] == {}


@pytest.mark.parametrize(("telling", "size"), [("TCC_EA_RDREQ_sum", 64), ("TCC_BUBBLE_sum", 128), ("SQ_WAVES", None)])
def test_the_cache_line_follows_the_architecture(telling, size):
    assert derive(TCP_TOTAL_CACHE_ACCESSES_sum=1, **{telling: 1})[0].get("l1_bytes") == size


def test_matrix_work_is_apart_from_vector_work_and_leaves_out_integers():
    raw = {"SQ_INSTS_VALU_MFMA_MOPS_F16": 2, "SQ_INSTS_VALU_MFMA_MOPS_F32": 1, "SQ_INSTS_VALU_MFMA_MOPS_I8": 9}
    assert derive(**raw)[0] == {"flop_tensor": 3 * 512}


def test_work_needs_every_operation():
    assert derive(SQ_INSTS_VALU_FMA_F32=100)[0] == {}


def test_radeon_l2_hits():
    assert derive(GL2C_HIT_sum=1, GL2C_MISS_sum=3)[0] == {"l2_hit_rate": 0.25}


def test_wave_states_count_only_when_one_pass_gave_them():
    states = {"SQ_WAIT_ANY": 60, "SQ_ACTIVE_INST_ANY": 30}
    others = {f"SQ_OTHER_{number}": 1 for number in range(8)}
    assert derive(SQ_WAVE_CYCLES=100, **states)[1] == {"wait_any": 0.6, "active_inst_any": 0.3}
    assert derive(SQ_WAVE_CYCLES=100, **others, **states)[1] == {}
    assert derive(SQ_WAVE_CYCLES=50, **states)[1] == {}
