from reportgen.readers.nvprof.metrics import counters


def test_transactions_above_l2_have_one_size_only_from_maxwell_on():
    values = {"gld_transactions": 10, "gst_transactions": 5, "tex_cache_hit_rate": 50}
    assert counters(values, "Tesla V100") == {"l1_bytes": 480, "l1_hit_rate": 0.5}
    assert counters(values, "Tesla K80") == {}


def test_a_part_of_the_instruction_mix_is_not_mapped():
    part = {"inst_fp_32": 10, "inst_integer": 5}
    assert counters(part, None) == {}
    assert counters(part | {"inst_compute_ld_st": 2, "inst_control": 1}, None)["inst_fp32"] == 10


def test_a_throughput_gives_no_bytes_without_a_duration():
    assert counters({"dram_read_throughput": 1e9}, None) == {}
