"""As a guest of real KVM, on an emulated host: exactly the documented faults fail."""
import functools
import subprocess

import pytest

from harness import ARM_KERNEL, MACHINES, ROOT, boot

EVERYWHERE = {"count.user_after_write", "count.intercepted", "count.top_bit", "cycles.divider",
              "swinc.filter", "pmuserenr.trap_class", "privilege.user_read", "width.mode_change"}
ALSO = {"6.1": {"overflow.wrap", "pmuserenr.controls"}, "6.12": set(),
        "latest": {"pmcr.reset_while_running"}}

pytestmark = pytest.mark.hypervisor


@functools.cache
def run_on(linux, options=""):
    return boot([MACHINES / "kvm-arm64", "-k", linux, "-t", 900, ARM_KERNEL,
                 f"exit=poweroff seed=1 {options}"], timeout=1800).expect("FAIL")


@pytest.mark.parametrize("linux", ALSO)
def test_the_documented_faults_are_found_and_hide_nothing(linux):
    report = run_on(linux)
    faults = {f"armv8.{name}" for name in EVERYWHERE | ALSO[linux]}
    assert report.causes() <= faults <= set(report.failed), report.problems()
    assert len(report.passed) + len(report.failed) >= 135
    assert "hides the fault that count.user_after_write shows" in report.comments("workaround")[0]
    manual = (ROOT / "docs/reference/known-faults.md").read_text()
    assert all(f"`{name}`" in manual for name in faults)


def test_a_newer_linux_is_no_regression(tmp_path):
    logs = [tmp_path / linux for linux in ("6.1", "6.12")]
    for log in logs:
        log.write_text(run_on(log.name).text)
    done = subprocess.run([ROOT / "tools/pmutest", "diff", *logs], capture_output=True, text=True)
    assert done.returncode == 0 and "no regression" in done.stdout, done.stdout


def test_linux_5_10_needs_a_counter_enabled_to_raise_the_line():
    report = run_on("5.10", "run=armv8.line.level,armv8.count.instructions")
    assert set(report.failed) == {"armv8.line.level", "armv8.count.user_after_write"}
    assert "armv8.count.instructions" in report.passed
