"""A run is never green by accident, and the host's --xfail agrees with the kernel's xfail=."""
import fnmatch
import json
import random
import re
import subprocess
import sys

import pytest

from harness import ROOT, boot_arm, boot_riscv, boot_x86, emulator

ALIVE = "pmu=model run=model.intel.count.alive"


def cause_of(report):
    return re.search(r"^Bail out! (.*)", report.text, re.M)[1]


def host_verdict(report, globs, folder):
    (folder / "xfail").write_text("".join(f"{glob} expected\n" for glob in globs))
    done = subprocess.run([sys.executable, ROOT / "tools" / "pmutest", "report", "-", "--format",
                           "json", "--xfail", folder / "xfail"], input=report.text, text=True,
                          stdout=subprocess.PIPE)
    return json.loads(done.stdout)["verdict"]


@pytest.mark.parametrize("cpus, cause", [(1, "no counting test of model.amd passed"),
                                         (2, "every counter of model.amd on CPU")])
def test_dead_counters_cannot_be_expected(cpus, cause):
    report = boot_x86("pmu=model fault=counters_dead xfail=*.count.alive "
                      "run=model.amd.count.holds_value,model.amd.count.alive,*l.amd.count.branches",
                      cpus=cpus)
    assert cause in cause_of(report.expect("ERROR"))


def test_a_counter_that_only_holds_a_value_is_no_evidence():
    report = boot_x86("pmu=model fault=instructions_doubled xfail=*.instructions "
                      "run=model.amd.count.holds_value,model.amd.count.instructions")
    assert cause_of(report.expect("ERROR")) == "no counting test of model.amd passed"


def test_a_lost_cpu_cannot_be_expected(tmp_path):
    report = boot_arm("pmu=model run=*.armv8.count.alive drill=freeze watchdog=1 xfail=kernel.*",
                      cpus=2, icount=False).expect("FAIL")
    assert host_verdict(report, ["kernel.*"], tmp_path) == "FAIL"


@pytest.mark.parametrize("excuse", ["skip=kernel.*", "xfail=kernel.*"])
@pytest.mark.parametrize("required", ["counters:40", "counting"])
def test_nothing_excuses_require(required, excuse):
    boot_x86(f"{ALIVE} require={required} {excuse}").expect("FAIL")


@pytest.mark.parametrize("cpu, verdict", [("max,pmu=off", "NO-PMU"), ("max", "ERROR")])
def test_skipping_the_whole_pmu_is_no_pass(cpu, verdict):
    boot_arm("skip=armv8.*,soft.*", cpu=cpu).expect(verdict)


@pytest.mark.parametrize("option, choice", [
    ("migrate=live", "run=model.intel.count.alive"),
    ("event=0xc4", "run=model.intel.count.alive"),
    ("event=0xc4", "skip=*.event.*"),
    ("drill=fail", "skip=kernel.*"),
    ("stretch=1", "run=*.count.*"),
    ("entry=reset", "run=*.count.*"),
])
def test_an_option_whose_tests_are_left_out_is_an_error(option, choice):
    report = boot_x86(f"pmu=model {option} {choice}").expect("ERROR")
    assert cause_of(report).startswith(f"{option} asks for tests that")


def test_a_rerun_line_leaves_out_the_options_of_other_tests():
    test = "model.intel.count.alive"
    report = boot_x86(f"{ALIVE},model.intel.event.counts event=0xc4 require=counting "
                      "fault=counters_dead").expect("FAIL")
    assert list(boot_x86(report.rerun(test)).expect("FAIL").failed) == [test]


def test_a_soak_that_was_skipped_is_no_pass():
    """A hart without Sscofpmf cannot sample."""
    report = boot_riscv("run=riscv.count.alive,riscv.soak.* stretch=1 xfail=riscv.counters.*",
                        cpu="rv64").expect("ERROR")
    assert cause_of(report) == "riscv.soak.sampling was asked for, but it was skipped"


def test_a_use_needs_all_of_its_tests():
    options = "pmu=model run=model.knc.* require=counting"
    boot_x86(options).expect("MODEL-PASS")
    report = boot_x86(f"{options} skip=*.state.idle,*.sample.*,*.context.*").expect("FAIL")
    assert "unknown: model.knc.state.idle did not run" in report.failed["kernel.require.uses"]


@pytest.mark.parametrize("machine, unfit", [("", None), ("fault=interrupt_doubled", "sampling"),
                                            ("shape=armv8_interrupt_drops", "replay")])
def test_each_use_can_be_required(machine, unfit):
    model = "armv8" if "armv8" in machine else "knc"
    report = boot_x86(f"pmu=model seed=1 run=model.{model}.* xfail=model.* {machine} "
                      "require=counting,sampling,replay").expect("FAIL" if unfit else "MODEL-PASS")
    assert not unfit or f": {unfit}: no: " in report.failed["kernel.require.uses"]


def test_a_workaround_shows_its_fault_and_rules_out_every_use():
    report = boot_arm("run=armv8.count.instructions", qemu=emulator("get-qemu", "5.2"))
    assert "armv8.masks.start_and_stop" in report.expect("FAIL").failed
    assert [use.split(": ")[2] for use in report.comments("use")] == ["no"] * 3


def test_a_hang_gets_its_name_where_the_clock_counts_instructions():
    report = boot_arm("run=kernel.runner.drill drill=hang watchdog=1").expect("FAIL")
    assert "the test hung" in report.failed["kernel.runner.drill"]


# The rule itself, on random mixtures of faults and options.

COUNTING = ["count.alive", "count.instructions", "count.branches"]
OF_A_COUNTER = [*COUNTING, "count.holds_value", "overflow.wrap", "overflow.flag", "control.enables",
                "sample.interrupt"]
FAULTS = ["none", "counters_dead", "last_counter_dead", "instructions_doubled", "jumps_uncounted",
          "wrap_stops_counter", "last_counter_silent"]
MACHINES = {
    "x86": (boot_x86, "pmu=model", ["model.intel", "model.amd"]),
    "arm": (boot_arm, "pmu=all", ["armv8", "model.armv8"]),
    "arm without a PMU": (lambda options: boot_arm(options, cpu="max,pmu=off"), "pmu=all",
                          ["armv8", "model.armv8"]),
}


def matches(name, globs):
    return any(fnmatch.fnmatch(name, glob) for glob in globs)


def verdict_by_the_rule(report, xfail, native_asked, requirement_is_met):
    """From the results of a run without xfail=."""
    def is_known(name):
        cause = re.search(r'follows: "(.*)"', report.failed[name])
        return matches(name, xfail) or bool(cause and is_known(cause[1]))

    names = {*report.passed, *report.failed, *report.skipped}
    pmus = {name.rsplit(".", 2)[0] for name in names} - {"kernel"}
    if any(all(name in report.skipped for name in names if name.startswith(f"{pmu}."))
           for pmu in pmus):
        return "ERROR"
    if not requirement_is_met or not all(map(is_known, report.failed)):
        return "FAIL"
    for pmu in pmus:
        for tests in COUNTING, OF_A_COUNTER:
            included = {f"{pmu}.{test}" for test in tests} & names
            if included and not included & report.passed:
                return "ERROR"
        if re.search(r"counters? (\S+) of \1\"", report.failed.get(f"{pmu}.count.alive", "")):
            return "ERROR"
    if not native_asked:
        return "MODEL-PASS"
    if not any(line.startswith("armv8 ") for line in report.comments("pmu")):
        return "NO-PMU"
    return "PASS" if "armv8" in pmus else "ERROR"


@pytest.mark.parametrize("seed", range(24))
def test_both_verdicts_follow_the_rule(seed, tmp_path):
    draw = random.Random(seed)
    boot, options, pmus = MACHINES[draw.choice(sorted(MACHINES))]
    model = pmus[-1]
    chosen = draw.choice([pmus, [model]])
    tests = draw.sample(OF_A_COUNTER, draw.randint(1, 7))
    # The first test of the model is never skipped, so that fault= is no error.
    skip = draw.choice([[], ["kernel.*"], [f"{pmus[0]}.*"], [f"*.{test}" for test in tests[1:]]])
    xfail = draw.choice([["*"], ["*.count.*", "kernel.*"], [f"*.{draw.choice(tests)}"],
                         ["*.count.alive", "*.sample.interrupt", "*.control.enables"]])
    cpus_required = draw.choice([0, 0, 0, 1, 2])
    options += f" fault={draw.choice(FAULTS)} seed={seed + 1}"
    options += " run=" + ",".join(f"{pmu}.{test}" for pmu in chosen for test in tests)
    options += f" skip={','.join(skip)}" * bool(skip)
    options += f" require=cpus:{cpus_required}" * bool(cpus_required)

    plain = boot(options)
    verdict = verdict_by_the_rule(plain, xfail, "armv8" in chosen, cpus_required < 2)
    boot(f"{options} xfail={','.join(xfail)}").expect(verdict)
    assert host_verdict(plain, xfail, tmp_path) == verdict, plain
