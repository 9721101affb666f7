"""The IBS races and the status loop, on the models. fault_score.py switches on each named fault."""
import functools
import re

import pytest

from harness import ROOT, boot_x86

OURS = "run=model.ibs.*,*.loop.*"
SWEEPS = ["sweep_one_unit", "sweep_both_units", "sweep_core_nmi", "sweep_foreign_nmi"]
VIOLATIONS = {
    "a": {"unknown NMI", "doubled sample"},
    "b": {"stopped twice", "unknown NMI"},
    "c": {"unit left running", "doubled sample", "unknown NMI", "phantom sample"},
    "m": {"unknown NMI"},
}


@functools.lru_cache
def boot_models(options, timeout=300):
    return boot_x86(f"pmu=model {options}", timeout=timeout)


def lines_of(report, key, test):
    return [line.split(": ", 1)[1] for line in report.comments(key) if line.startswith(f"{test}: ")]


def interleavings(report, test):
    return int(re.search(r"(\d+) interleavings", " ".join(lines_of(report, "fact", test)))[1])


def test_default_run_skips_nothing_on_two_cpus():
    report = boot_x86(f"pmu=model {OURS}", cpus=2).expect("MODEL-PASS")
    assert not report.skipped
    assert not [line for line in report.comments("note") if "warning" in line]


@pytest.mark.parametrize("options", [
    "latency=0", "latency=500 jitter=900 seed=5", "shape=ibs_erratum_420", "shape=ibs_erratum_718",
    "shape=ibs_erratum_fetch_count", "shape=ibs_first", "shape=ibs_lingering,knc_masks_lvt",
])
def test_healthy_variant_passes(options):
    report = boot_models(f"{OURS} {options}").expect("MODEL-PASS")
    assert {"model.ibs.race.stop_window", "model.ibs.race.sweep_one_unit"} <= report.passed


def test_erratum_1197_is_counted_and_is_no_failure():
    report = boot_models("run=model.ibs.sample.* shape=ibs_erratum_1197").expect("MODEL-PASS")
    assert "erratum 1197" in lines_of(report, "fact", "model.ibs.sample.addresses_after_idle")[0]


@pytest.mark.parametrize("shape, test", [
    ("ibs_erratum_420", "race.foreign_nmi"),
    ("ibs_erratum_fetch_count", "sample.follows_work"),
    ("ibs_erratum_1197", "sample.addresses_after_idle"),
])
def test_erratum_bites_a_driver_that_ignores_it(shape, test):
    report = boot_models(f"run=model.ibs.{test} shape={shape} errata=none").expect("FAIL")
    assert f"model.ibs.{test}" in report.failed


@pytest.mark.parametrize("sweep", SWEEPS)
def test_full_sweep_finds_no_flaw_in_the_driver(sweep):
    test = f"model.ibs.race.{sweep}"
    full = boot_models(f"run={test} sweep=full", timeout=3000).expect("MODEL-PASS")
    assert test in full.passed
    assert interleavings(full, test) > 3 * interleavings(boot_models(f"run={test}"), test)


def test_full_sweep_takes_every_instruction_of_the_handler():
    report = boot_models("run=*.loop.every_boundary sweep=full", timeout=1000).expect("MODEL-PASS")
    for pmu in "intel", "knc":
        [fact] = lines_of(report, "fact", f"model.{pmu}.loop.every_boundary")
        assert int(fact.split()[-1]) > 100


def timelines(protocol):
    report = boot_models("run=model.ibs.race.protocol_* sweep=full").expect("MODEL-PASS")
    steps = {}
    for line in lines_of(report, "timeline", f"model.ibs.race.protocol_{protocol}"):
        violation, step = line.split(": ", 1)
        steps.setdefault(violation, []).append(step)
    return steps


@pytest.mark.parametrize("protocol", VIOLATIONS)
def test_manual_shows_each_timeline_as_it_runs(protocol):
    manual = (ROOT / "docs/internals/races.md").read_text()
    assert set(timelines(protocol)) == VIOLATIONS[protocol]
    for steps in timelines(protocol).values():
        assert "".join(f"    {step}\n" for step in steps) in manual


@pytest.mark.parametrize("fault, tests", [
    ("ibs_stop_always_echoes", SWEEPS + ["racy_protocols"]),
    ("ibs_dead", [f"protocol_{name}" for name in "abcdm"]),
])
def test_sweeps_and_controls_can_fail(fault, tests):
    """Most step only the op unit, and the seed chooses the unit that has the fault."""
    names = {f"model.ibs.race.{test}" for test in tests}
    for seed in range(1, 9):
        if names:
            names -= set(boot_models(f"fault={fault} seed={seed} run={','.join(names)}").failed)
    assert not names


def test_stuck_loop_warns_once_and_dumps_each_time():
    report = boot_models("fault=knc_status_sticks run=model.knc.loop.*").expect("FAIL")
    assert len([line for line in report.comments("note") if "loop is stuck" in line]) == 1
    dumps = [line for line in report.comments("fact") if "at the warning" in line]
    assert len(dumps) > 1 and all("IA32_PERF_GLOBAL_STATUS=" in dump for dump in dumps)


@pytest.mark.parametrize("fault, verdict", [("none", "MODEL-PASS"), ("ibs_loses_nmi", "FAIL")])
def test_soak_finds_a_lost_nmi(fault, verdict):
    boot_models(f"fault={fault} run=model.ibs.soak.* soak=1 stretch=1").expect(verdict)
