"""The native Arm path on QEMU: exactly the listed faults fail, on each release and machine."""
import itertools
import subprocess

import pytest

from harness import ROOT, boot_arm, emulator

LISTS = ROOT / "tools" / "known-faults"
MUST_PASS = {f"armv8.{name}" for name in (
    "count.instructions", "count.user_filter", "swinc.exact", "width.overflow_bit", "line.level",
    "route.named_line", "sample.interrupt", "sample.balance")}
NEEDS_EL2 = "armv8.el2."


def listed(release, folder=LISTS):
    """The tests that must fail, and the option that leaves out those that hang QEMU."""
    lines = [line.split() for line in (folder / f"qemu-{release}-aarch64.txt").open()
             if not line.startswith("#")]
    hanging = ",".join(words[0] for words in lines if words[1] == "SKIP")
    return {words[0] for words in lines if words[1] != "SKIP"}, hanging and f"skip={hanging}"


def installed_release():
    words = subprocess.check_output(["qemu-system-aarch64", "--version"], text=True).split()
    release = ".".join(words[3].split(".")[:2])
    if not (LISTS / f"qemu-{release}-aarch64.txt").exists():
        pytest.skip(f"there is no list for QEMU {release}")
    return release


def expect_listed_faults(release, qemu, cpu, cpus, el2, gic):
    faults, options = listed(release)
    machine = f"virt,gic-version={gic},virtualization={'on' if el2 else 'off'}"
    report = boot_arm(options, cpu=cpu, cpus=cpus, machine=machine, qemu=qemu).expect("FAIL")
    assert f"EL{2 if el2 else 1}" in report.comments("mode")[0]
    assert f"GICv{gic}" in report.comments("mode")[0]
    if not el2:
        faults = {name for name in faults if not name.startswith(NEEDS_EL2)}
    if cpus == 1:
        faults.discard("armv8.isolate.counts")
    assert report.causes() == faults, report.problems()
    # On 5.2, the wrong flags of overflow.flag show in width.overflow_bit too.
    following = {"armv8.width.overflow_bit"} if release == "5.2" else set()
    assert MUST_PASS - report.passed == following


@pytest.mark.parametrize("cpu, cpus, el2, gic", itertools.product(
    ["max", "cortex-a57"], [1, 4], [False, True], [2, 3]))
def test_installed_release(cpu, cpus, el2, gic):
    expect_listed_faults(installed_release(), "qemu-system-aarch64", cpu, cpus, el2, gic)


@pytest.mark.parametrize("machine", [("max", 2, True, 3), ("cortex-a57", 1, False, 2)], ids=str)
@pytest.mark.parametrize("release", ["5.2", "10.0"])
def test_other_release(release, machine):
    expect_listed_faults(release, emulator("get-qemu", release), *machine)


@pytest.mark.parametrize("release", ["5.2", "7.2", "10.0"])
def test_the_list_of_the_last_release_still_passes_its_machine(release):
    faults, options = listed(release, ROOT / "checks/pmu/released")
    assert listed(release)[0] <= faults and listed(release)[1] == options


@pytest.mark.hypervisor
def test_latest_release():
    expect_listed_faults("11.1", emulator("get-qemu", "latest"), "max", 2, True, 3)


def test_a_workaround_is_named_and_fits_no_use():
    report = boot_arm("run=armv8.count.instructions", qemu=emulator("get-qemu", "5.2"))
    assert list(report.expect("FAIL").failed) == ["armv8.masks.start_and_stop"]
    assert "clearing PMCR.E" in report.comments("workaround")[0]
    assert not any("counting: yes" in line for line in report.comments("use"))


def test_the_nonsecure_filters_work_with_el3():
    report = boot_arm("run=armv8.filter.nonsecure", machine="virt,secure=on").expect("PASS")
    assert "armv8.filter.nonsecure" in report.passed and not report.comments("deviation")


def test_without_icount_what_needs_instructions_skips():
    # Not the whole suite: here QEMU now and then loses a counter's value.
    passing = {"armv8.swinc.exact", "armv8.cycles.divider", "armv8.sample.interrupt"}
    report = boot_arm(f"run=armv8.count.instructions,armv8.pmceid.*,{','.join(sorted(passing))}",
                      icount=False).expect("FAIL")
    assert "-icount" in report.skipped["armv8.count.instructions"]
    assert set(report.failed) == {"armv8.pmceid.instructions"}
    assert passing <= report.passed


def test_a_cpu_without_a_pmu_says_how_it_is_absent():
    report = boot_arm(cpu="max,pmu=off").expect("NO-PMU")
    assert any("PMUVer is 0" in reason for reason in report.comments("no-pmu"))


@pytest.mark.parametrize("release", ["5.2", "7.2", "10.0", "11.1"])
def test_each_listed_fault_has_an_entry_in_the_manual(release):
    rows = (ROOT / "docs/reference/known-faults.md").read_text().splitlines()
    for name in listed(release)[0]:
        assert any(f"`{name}`" in row and release in row for row in rows), name
