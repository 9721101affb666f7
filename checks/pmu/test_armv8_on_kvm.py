"""As a guest of real KVM, on an emulated host: exactly the listed faults fail."""
import functools
import re
import subprocess

import pytest

from harness import ARM_KERNEL, MACHINES, ROOT, boot

LISTS = {"5.10": "5.10", "6.1": "6.1", "6.12": "6.12", "latest": "7.2"}
# QEMU's el2.trap_user_reads keeps these reads from KVM, so no list of KVM's has it.
EMULATORS_FAULT = "armv8.privilege.user_read"

pytestmark = pytest.mark.hypervisor


@functools.cache
def run_on(linux):
    return boot([MACHINES / "kvm-arm64", "-k", linux, "-t", 1500, ARM_KERNEL,
                 "exit=poweroff seed=1"], timeout=1800).expect("FAIL")


@pytest.mark.parametrize("linux", LISTS)
def test_the_listed_faults_are_found_and_hide_nothing(linux):
    report = run_on(linux)
    listed = (ROOT / f"tools/known-faults/kvm-{LISTS[linux]}-aarch64.txt").read_text()
    faults = set(re.findall(r"^armv8\.\S+", listed, re.M))
    assert report.causes() - {EMULATORS_FAULT} <= faults <= set(report.failed), report.problems()
    assert len(report.passed) + len(report.failed) >= 135
    assert "hides the fault that count.user_after_write shows" in report.comments("workaround")[0]


def test_a_newer_linux_is_no_regression(tmp_path):
    logs = [tmp_path / linux for linux in ("6.1", "6.12")]
    for log in logs:
        log.write_text(run_on(log.name).text)
    done = subprocess.run([ROOT / "tools/pmutest", "diff", *logs], capture_output=True, text=True)
    assert done.returncode == 0 and "no regression" in done.stdout, done.stdout
