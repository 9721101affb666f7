"""migrate.samples_on_by_nmi can fail, even where migrate.samples_on, by vector, passes."""
import os
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, Report, emulator


def expect_only_the_nmi_lost(pmu, *words, step, env=None):
    done = subprocess.run([ROOT / "tools" / "pmutest", "run", "--arch", "x86_64", "--accel", "tcg",
                           "--smp", "1", *words, f"run={pmu}.migrate.samples_on*"], env=env,
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300)
    report = Report(done.stdout).expect("FAIL")
    assert f"{pmu}.migrate.samples_on" in report.passed
    assert step in report.failed[f"{pmu}.migrate.samples_on_by_nmi"]


@pytest.mark.parametrize("fault", ["lvt_drops_nmi", "lvt_nmi_as_vector"])
def test_a_model_that_gives_no_nmi(fault):
    expect_only_the_nmi_lost("model.intel", "pmu=model", f"fault={fault}", "migrate=pause",
                             step="after a pause")


def test_a_snapshot_that_loses_the_nmi_mode():
    expect_only_the_nmi_lost(
        "intel", "--qemu", Path(__file__).with_name("unrouting_qemu.py"),
        "--cpu", "Skylake-Server,x-pmu=intel-v4,check=off", "migrate=snapshot",
        step="after a snapshot was restored",
        env={**os.environ, "QEMU": emulator("x86-reference/build")})
