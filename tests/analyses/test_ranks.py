from pytest import approx

from tests.captures import US, Trace, report_of, said


def rank(number, compute_us):
    return Trace(rank=number).eager([("gemm", compute_us), ("ncclDevKernel_AllReduce", 200 - compute_us)], 6)


def test_the_rank_that_computes_longest_is_the_straggler_though_it_waits_least(tmp_path):
    times = [100, 101, 130, 99]
    report = report_of(tmp_path, {f"rank{n}.json": rank(n, time) for n, time in enumerate(times)})
    (group,) = report.ranks
    assert [each.straggler for each in group.ranks] == [False, False, True, False]
    assert [each.communication_s for each in group.ranks] == approx([6 * (200 - time) * US for time in times])
    assert "Rank 2 is the straggler among 4: it computes 30.0% longer" in said(report, "ranks")


def test_ranks_that_are_alike_have_no_straggler_and_one_set_of_findings(tmp_path):
    report = report_of(tmp_path, {f"rank{n}.json": rank(n, 100 + n) for n in range(4)})
    assert said(report, "ranks").startswith("None of the 4 ranks stands out")
    assert sum(f"rank{n}" in said(report, "kernels") for n in range(4)) <= 1


def test_files_named_after_their_hosts_are_one_job(tmp_path):
    files = {f"{host}_{pid}.json": rank(n, 100 + n) for n, (host, pid) in enumerate(zip("aabb", "1234", strict=True))}
    assert [len(group.ranks) for group in report_of(tmp_path, files).ranks] == [4]


def test_a_rank_with_one_more_step_is_no_straggler(tmp_path):
    files = {f"rank{n}.json": Trace(rank=n).eager([("gemm", 100), ("nccl_sum", 9)], 6 + (n == 2)) for n in range(4)}
    assert [each.excess for each in report_of(tmp_path, files).ranks[0].ranks] == approx([0] * 4)


def test_a_rank_that_waits_for_its_host_is_named(tmp_path):
    files = {f"rank{n}.json": Trace(rank=n).eager([("gemm", 100), ("nccl_sum", 210)], 6) for n in (0, 2, 3)}
    files["rank1.json"] = Trace(rank=1).eager([("gemm", 100), ("nccl_sum", 10)], 6, between=200)
    assert said(report_of(tmp_path, files), "ranks").startswith("Rank 1 holds up the others")


def test_other_programs_are_no_job(tmp_path):
    files = {"a.json": Trace(rank=0).eager([("conv", 100)], 6), "b.json": Trace(rank=3).eager([("attend", 900)], 6)}
    assert report_of(tmp_path, files).ranks == ()


def test_two_jobs_stay_apart(tmp_path):
    files = {f"{job}/rank{n}.json": rank(n, time + n) for job, time in (("old", 100), ("new", 50)) for n in range(3)}
    groups = report_of(tmp_path, files).ranks
    assert [[each.straggler for each in group.ranks] for group in groups] == [[False] * 3] * 2
