"""The native x86 path, on the emulated PMUs of checks/machines/."""
import subprocess

import pytest

from harness import CORE_PROFILES, MACHINES, ROOT, X86_KERNEL, Report
from harness import boot, boot_reference, emulator

LATENCIES = ["", ",x-pmu-skid=20,x-pmu-jitter=60"]


@pytest.mark.parametrize("cpus", [1, 4])
@pytest.mark.parametrize("latency", LATENCIES)
@pytest.mark.parametrize("profile", CORE_PROFILES)
def test_profile_passes(profile, latency, cpus):
    report = boot_reference(profile + latency, "strict=on", cpus=cpus).expect("PASS")
    pmu = profile.split("-")[0]
    assert not report.known
    assert {f"{pmu}.{name}" for name in ("count.instructions", "sample.balance", "sample.nmi",
                                         "program.random", "privilege.user_read")} <= report.passed
    assert f"{pmu}: counting: yes: its tests passed" in report.comments("use")


@pytest.mark.parametrize("profile", ["intel-v4,x-pmu-counters=1", "amd-v2,x-pmu-skid=3000",
                                     "intel-v5,hypervisor=off,x-pmu-ref-tsc=on"])
def test_shuffled_order_on_odd_shapes(profile):
    boot_reference(profile, "order=shuffled seed=5").expect("PASS")


@pytest.mark.parametrize("profile", ["skylake", "icelake"])
def test_bochs(profile):
    emulator("x86-vmx/build")
    report = boot([MACHINES / "x86-vmx" / "run", profile, X86_KERNEL, "exit=poweroff"])
    report.expect("PASS")
    assert {"intel.count.instructions", "intel.pebs.threshold", "intel.lbr.freeze"} <= report.passed


@pytest.mark.parametrize("profile", [
    "intel-v2",
    "intel-v4,hypervisor=off",
    "intel-v5,hypervisor=off,model=182",
    "amd-core",
    "amd-v2,hypervisor=off",
])
def test_every_habit_at_once_passes(profile):
    # Firmware's counters would keep fixed counter 2 and the freeze from being tested.
    habits = "all+-firmware-counters" if "v4" in profile else "all"
    boot_reference(f"{profile},x-pmu-habits={habits}", "seed=1").expect("PASS")


def test_a_late_flag_may_outwait_events_with_a_modifier():
    """With this seed, a counter lands on 0, counts an edge, and then has its flag cleared."""
    boot_reference("intel-v5,x-pmu-habits=late-overflow",
                   "run=intel.program.random seed=1").expect("PASS")


def test_an_smi_that_starts_a_stopped_counter_fails_nothing():
    """In up to one pass of 100, the counter then wraps while LVTPC is still masked."""
    report = boot_reference("intel-v4,x-pmu-habits=smi",
                            "run=intel.overflow.intercepted seed=1 repeat=200").expect("PASS")
    assert report.comments("summary") == ["200 passed, 0 failed, 0 known, 0 skipped"]


def test_make_run_x86_runs_the_ibs_races_natively():
    done = subprocess.run(["make", "-s", "-o", X86_KERNEL.relative_to(ROOT), "run-x86"], cwd=ROOT,
                          check=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
    report = Report(done.stdout).expect("PASS")
    assert any(name.startswith("ibs.race.") for name in report.passed)


@pytest.mark.parametrize("most, verdict", [(2000900, "PASS"), (1999000, "FAIL")])
def test_an_smi_that_nothing_counts_excuses_an_excess_that_goes_away(tmp_path, most, verdict):
    """A third of these loops take an SMI."""
    (tmp_path / "script").write_text(
        "pmutest script 1\npmu amd\nwrite PERF_CTL0 0x4200c0\nrun spin_loop 500000\n"
        f"read PERF_CTR0 as a\nexpect a <= {most}\n")
    report = boot_reference("amd-core,hypervisor=off,x-pmu-habits=smi", "repeat=4 steps=off",
                            "-initrd", tmp_path / "script").expect(verdict)
    assert bool(report.comments("retry")) == (verdict == "PASS")
