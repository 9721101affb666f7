"""The verdict on machines with and without a PMU, and on bad options."""
import re

import pytest

from harness import ROOT, boot_x86

QUICK = "pmu=model run=model.intel.count.alive"


@pytest.mark.parametrize("cpu", ["qemu64", "max", "EPYC", "Skylake-Server"])
def test_stock_x86_has_no_pmu(cpu):
    report = boot_x86(cpu=cpu, cpus=2).expect("NO-PMU")
    assert {line.split(":")[0] for line in report.comments("no-pmu")} >= {"intel", "amd"}


@pytest.mark.parametrize("options, verdict", [
    (QUICK, "MODEL-PASS"),
    ("pmu=all run=model.intel.count.alive", "MODEL-PASS"),
    ("pmu=all run=*intel.count.alive", "NO-PMU"),
    ("run=kernel.*", "MODEL-PASS"),
    ("run=soft.*", "MODEL-PASS"),
    ("list", "MODEL-PASS"),
    ("BOOT_IMAGE=/pmutest.elf LIST", "MODEL-PASS"),
    ("require=counters:2", "FAIL"),
    ("pmu=all run=model.intel.count.alive require=counters:2", "FAIL"),
    (f"{QUICK} require=intel,counters:8,cpus:1", "MODEL-PASS"),
    (f"{QUICK} require=counters:9", "FAIL"),
    (f"{QUICK} require=cpus:2", "FAIL"),
    (f"{QUICK} require=soft,softevents", "MODEL-PASS"),
    ("run=kernel.* softevents=20 require=softevents:20", "MODEL-PASS"),
    ("run=kernel.* softevents=20 require=softevents:21", "FAIL"),
    ("run=kernel.* fault=none", "MODEL-PASS"),
])
def test_verdict(options, verdict):
    boot_x86(options).expect(verdict)


@pytest.mark.parametrize("options, cause", [
    ("colour=red", "colour=red: unknown option"),
    ("pmu=both", "expected native|model|all"),
    ("seed=-1", "expected a number"),
    ("repeat=0", "expected a number from 1"),
    ("soak=3weeks", "expected a number of passes"),
    ("cpus=5", "this machine has 0"),
    ("cpus=2-1", "backwards"),
    ("run=intel.count.alive,nothing.*", "run=nothing.* matches no test"),
    ("run=model.*", "add pmu=all"),
    ("skip=*", "leaves no test"),
    ("require=pbes", "expected cpus, a PMU's name"),
    ("event=cycles", "expected numbers"),
    ("errata=aaj81", "names of errata"),
    ("exit=return exit=poweroff console=ttyS3", "not there"),
    ("fault=slots_dead", "fault=slots_dead affects only the models, and pmu=native tests none"),
    ("pmu=all run=soft.* shape=intel_v2", "shape=intel_v2 affects only the models, and run="),
    ("pmu=model run=model.intel.isolate.counts", "every test of model.intel was skipped"),
])
def test_error_names_its_cause(options, cause):
    report = boot_x86(options).expect("ERROR")
    assert cause in report.text.split("Bail out! ")[1].splitlines()[0]


MODEL_OPTIONS = {"fault": "slots_dead", "shape": "intel_v2", "latency": "1", "jitter": "1",
                 "sweep": "full", "model-seed": "2"}


@pytest.mark.parametrize("name", MODEL_OPTIONS)
def test_an_option_for_the_models_is_an_error_without_them(name):
    option = f"{name.upper()}={MODEL_OPTIONS[name]}"
    report = boot_x86(f"run=soft.* {option}").expect("ERROR")
    assert f"Bail out! {option} affects only the models" in report.text


def test_every_option_of_the_models_is_tried_above():
    declared = {name for path in (ROOT / "drivers/model").rglob("*.c")
                for name in re.findall(r'OPTION\(\.name = "(.*?)"', path.read_text())}
    assert declared == set(MODEL_OPTIONS) - {"model-seed"}


def test_a_line_that_is_too_long_shows_that_it_was_cut():
    report = boot_x86(f"{QUICK} drill=fail errata=none{' held=leave' * 100}").expect("FAIL")
    assert "".join(report.comments("options")).replace("\\", "").count("held=leave") == 100
    assert re.search(r'rerun: ".*\.\.\."', report.failed["kernel.runner.drill"])


def test_a_test_that_failures_leave_no_counter_skips():
    tests = "run=model.intel.count.alive,model.intel.count.together"
    report = boot_x86(f"pmu=model fault=counters_dead {tests}").expect("FAIL")
    assert report.skipped["model.intel.count.together"] == "model.intel.count.alive failed"


def test_users_text_stays_text():
    report = boot_x86(f'{QUICK} drill=fail xfail=\\#é').expect("FAIL")
    assert report.text.isascii()
    assert report.comments("options")[0].endswith("xfail=\\#??")


def test_xfail_marks_failures_and_unexpected_passes():
    report = boot_x86(f"{QUICK} drill=fail xfail=*.drill xfail=*.alive").expect("MODEL-PASS")
    assert list(report.known) == ["kernel.runner.drill"]
    assert " - model.intel.count.alive # TODO" in report.text


def test_repeat_takes_a_new_seed_for_each_pass():
    report = boot_x86(f"{QUICK} repeat=3 seed=7").expect("MODEL-PASS")
    assert report.comments("pass") == ["1 seed=7", "2 seed=8", "3 seed=9"]
    assert "1..3\n" in report.text


def test_cpus_chooses_without_the_boot_cpu():
    report = boot_x86(f"{QUICK} cpus=1,3 drill=fail", cpus=4).expect("FAIL")
    assert report.comments("cpus") == ["1,3"]
    assert 'failed_on: "CPU 3 of 1,3"' in report.failed["kernel.runner.drill"]


def test_raw_events():
    report = boot_x86("pmu=model run=model.intel.event.* event=0xc4,0x77")
    report.expect("MODEL-PASS")
    assert {"model.intel.event.counts", "model.intel.event.samples"} <= report.passed
    assert "model.intel: 0x77: silent: no workload moved it" in report.comments("event")
