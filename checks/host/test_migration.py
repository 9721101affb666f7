"""The host's disturbances: sound machines come through them, and each test can fail."""
import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from host.logs import TOOL, pmutest, script
from harness import Report, emulator

ARM = ["run", "--arch", "arm64", "--accel", "tcg"]
FORGETFUL = Path(__file__).with_name("forgetful_qemu.py")
# QEMU saves the last two under their 32-bit names.
REGISTER_IDS = {"PMEVCNTR1": 0x603000000013df41, "PMCNTENSET": 0x603000000013dce1,
                "PMINTENSET": 0x603000000013c4f1, "PMEVTYPER0": 0x603000000013df60,
                "PMUSERENR": 0x40200000200f4f00, "PMOVSR": 0x40200000200f4e03}


def test_arm_comes_through_everything():
    done = pmutest(*ARM, "--smp", 2, "--migrate", "run=*.migrate.*")
    report = Report(done.stdout).expect("PASS")
    assert len(report.passed) >= 6 and not report.skipped and not done.stderr
    assert set(report.comments("request")) == {"was-reset", "pause", "snapshot", "live"}


@pytest.mark.parametrize("cpu", ["Skylake-Server,x-pmu=intel-v4", "EPYC-Rome,x-pmu=amd-core"])
def test_an_emulated_x86_pmu_comes_through(cpu):
    done = pmutest("run", "--qemu", emulator("x86-reference/build"), "--accel", "tcg", "--cpu",
                   f"{cpu},check=off,x-pmu-skid=20", "migrate=live,reset", "run=*.migrate.*")
    assert len(Report(done.stdout).expect("PASS").passed) >= 7


@pytest.mark.parametrize("test, register", [
    ("values", "PMEVCNTR1"), ("counts_on", "PMCNTENSET"), ("samples_on", "PMINTENSET"),
    ("settings", "PMEVTYPER0"), ("settings", "PMUSERENR"), ("pending_overflow", "PMOVSR")])
def test_a_register_that_a_snapshot_loses_is_caught(test, register):
    done = pmutest(*ARM, "--qemu", FORGETFUL, "migrate=snapshot", f"run=armv8.migrate.{test}",
                   env={**os.environ, "FORGET": hex(REGISTER_IDS[register])})
    report = Report(done.stdout).expect("FAIL")
    assert "after a snapshot was restored" in report.failed[f"armv8.migrate.{test}"]


def test_a_counter_that_runs_after_a_reset_is_caught(tmp_path):
    # mov x1, 1; msr pmcntenset_el0, x1; msr pmcr_el0, x1; b to QEMU's own boot code
    ram, stub = 0x40000000, 0x47000000
    jump = 0x14000000 | (ram - stub - 12) // 4 & 0x3FFFFFF
    (tmp_path / "stub").write_bytes(struct.pack("<4I", 0xD2800021, 0xD51B9C21, 0xD51B9C01, jump))
    done = pmutest(*ARM, "migrate=reset", "run=*.migrate.reset", "--", "-device",
                   f"loader,file={tmp_path}/stub,addr={stub},cpu-num=0,force-raw=on")
    assert "counter: 0" in Report(done.stdout).expect("FAIL").failed["armv8.migrate.reset"]


def test_a_failed_migration_is_an_error(tmp_path):
    qemu = script(tmp_path, '[[ $* == *-incoming* ]] && exit 1; exec qemu-system-aarch64 "$@"')
    done = pmutest(*ARM, "--qemu", qemu, "migrate=live", "run=*.migrate.values")
    assert done.returncode == 4 and "in armv8.migrate.values" in done.stderr


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two host CPUs")
def test_vcpus_move(tmp_path):
    qemu = script(tmp_path, 'echo $$ >pid; exec qemu-system-aarch64 "$@"')
    seen = set()
    with subprocess.Popen([TOOL, *ARM, "--qemu", qemu, "--move-vcpus", "run=*.count.alive",
                           "repeat=100000"], stdout=subprocess.PIPE, text=True) as child:
        for line in child.stdout:
            if line.startswith("ok "):
                tasks = Path("/proc", (tmp_path / "pid").read_text().strip(), "task")
                for status in tasks.glob("*/status"):
                    seen.update(re.findall(r"Cpus_allowed_list:\s*(\d+)\n", status.read_text()))
            if len(seen) > 1:
                break
        child.terminate()
        child.stdout.read()
    assert len(seen) > 1


def test_host_profiling():
    probe = ["perf", "record", "-o", "/dev/null", "true"]
    if not shutil.which("perf") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("perf cannot record here")
    done = pmutest(*ARM, "--host-profile", "run=*.count.alive")
    Report(done.stdout).expect("PASS")
    assert "perf record" in done.stderr
