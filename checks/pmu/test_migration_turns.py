"""The migration tests stay exact on an emulator whose CPUs count each other's work."""
import subprocess

import pytest

from harness import ROOT, Report


@pytest.mark.parametrize("cpus", [2, 4])
def test_no_other_cpu_runs_inside_a_turn(cpus):
    # QEMU moves on to the next CPU each 100 ms. With so slow a clock, that falls in most turns.
    done = subprocess.run([ROOT / "tools" / "pmutest", "run", "--arch", "arm64", "--accel", "tcg",
                           "--smp", str(cpus), "migrate=pause", "run=armv8.migrate.*",
                           "--", "-icount", "shift=7,sleep=off"],
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300)
    report = Report(done.stdout).expect("PASS")
    assert "armv8.migrate.settings" in report.passed and not report.skipped
