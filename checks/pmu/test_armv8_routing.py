"""The PMU interrupt that firmware names: an edge, the wrong one, or none."""
import pytest

from boot.board import LEVEL, PPI, Board

EDGE = 1
TESTS = "run=armv8.route.*,armv8.count.instructions,armv8.sample.interrupt"


def expect_only_failure(report, test):
    assert list(report.expect("FAIL").failed) == [test]
    assert f"{test}: the line that really moves is INTID 23, a PPI" in report.comments("fact")
    assert "armv8.count.instructions" in report.passed


@pytest.mark.parametrize("gic", [2, 3])
def test_wrong_line(tmp_path, gic):
    board = Board(tmp_path, machine=f"virt,gic-version={gic}")
    board.set("/pmu", "interrupts", PPI, 5, LEVEL)
    report = board.boot(TESTS)
    expect_only_failure(report, "armv8.route.named_line")
    assert "route.named_line failed" in report.skipped["armv8.sample.interrupt"]


@pytest.mark.parametrize("gic", [2, 3])
def test_edge_triggered_line(tmp_path, gic):
    board = Board(tmp_path, machine=f"virt,gic-version={gic}")
    board.set("/pmu", "interrupts", PPI, 7, EDGE)
    report = board.boot(f"{TESTS},armv8.line.*,armv8.swinc.interrupt,armv8.sample.balance")
    assert {"armv8.line.interrupt", "armv8.route.named_line",
            "armv8.sample.balance"} <= report.expect("PASS").passed
    assert "edge-triggered" in report.skipped["armv8.line.level"]


@pytest.mark.parametrize("gic", [2, 3])
def test_without_a_pmu_node_the_line_that_moves_is_used(tmp_path, gic):
    board = Board(tmp_path, machine=f"virt,gic-version={gic}")
    board.remove("/pmu")
    report = board.boot(TESTS)
    assert "armv8.sample.interrupt" in report.expect("PASS").passed
    assert any("route.described" in line and "INTID 23" in line
               for line in report.comments("deviation"))
    assert any("line that the overflow flags" in line for line in report.comments("workaround"))


def test_strict_fails_a_missing_pmu_node(tmp_path):
    board = Board(tmp_path, cpus=2)
    board.remove("/pmu")
    expect_only_failure(board.boot(f"strict=on {TESTS}"), "armv8.route.described")
