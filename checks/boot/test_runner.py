"""A test that goes wrong fails by name, and the run goes on."""
import re

import pytest

from harness import ROOT, boot_arm, boot_riscv, boot_x86

LATER = "model.armv8.count.alive"
OPTIONS = f"pmu=model run={LATER} watchdog=1"
BOOTS = {"x86_64": boot_x86, "aarch64": lambda *a, **k: boot_arm(*a, icount=False, **k),
         "riscv64": lambda *a, **k: boot_riscv(*a, icount=False, **k)}


@pytest.fixture(params=BOOTS)
def boot(request):
    return BOOTS[request.param]


@pytest.mark.parametrize("drill, check", [("fault", ""), ("hang", "hung"), ("storm", "stormed")])
@pytest.mark.parametrize("cpus", [1, 2])
def test_run_goes_on(boot, drill, check, cpus):
    report = boot(f"{OPTIONS} drill={drill}", cpus=cpus).expect("FAIL")
    block = report.failed["kernel.runner.drill"]
    assert check in block and f"cpu: {cpus - 1}\n" in block
    assert len(re.findall(r'^    \w+: "0x[0-9a-f]{16}"$', block, re.M)) >= 16
    assert LATER in report.passed


def test_lost_cpu_is_reported_by_the_boot_cpu(boot):
    report = boot(f"{OPTIONS} drill=freeze", cpus=2).expect("FAIL")
    assert "the CPU was lost" in report.failed["kernel.runner.drill"]
    assert LATER in report.passed


def test_dead_machine_names_the_running_test():
    report = boot_x86(f"{OPTIONS} drill=freeze", timeout=8)
    assert report.text.endswith("# run: kernel.runner.drill\n")


def test_a_test_that_checks_nothing_is_an_error():
    report = boot_x86(f"{OPTIONS} drill=empty").expect("ERROR")
    assert "Bail out! kernel.runner.drill checked nothing" in report.text


def test_soak_prints_a_failure_once_and_with_its_seed():
    report = boot_x86(f"{OPTIONS} drill=fail soak=5 stretch=1 seed=3").expect("FAIL")
    assert report.text.count("not ok") == 1
    assert len(report.comments("pass")) == 5
    assert "soak: pass 5," in report.text and "5 failed" in report.text
    assert "seed=3 stretch=1 pmu=model" in report.failed["kernel.runner.drill"]


def test_the_rerun_line_of_each_pass_reproduces_its_failure():
    test = "model.intel.count.cycles"
    report = boot_x86(f"pmu=model fault=cycles_dead run={test} repeat=4", cpus=4).expect("FAIL")
    cases = re.findall(r'(  cpu: \d+\n  counter: \d+\n).*?rerun: "(.*?)"', report.text, re.S)
    assert len(cases) == 4
    for case, rerun in cases:
        assert case in boot_x86(rerun, cpus=4).expect("FAIL").failed[test]


def test_the_rerun_line_of_a_test_without_a_model_has_no_option_for_the_models():
    report = boot_x86(f"{OPTIONS} drill=fail latency=3").expect("FAIL")
    rerun = report.rerun("kernel.runner.drill")
    assert "kernel.runner.drill" in boot_x86(rerun).expect("FAIL").failed


@pytest.mark.parametrize("fault, test", [
    ("gate_reaches_other_cpu", "model.amd.isolate.stops"),
    ("event_low_on_cpu", "model.intel.event.same_on_cpus"),
])
def test_a_rerun_line_keeps_the_partner_of_the_cpu_that_failed(fault, test):
    events = ("-initrd", ROOT / "checks/pmu/model.events") if ".event." in test else ()
    report = boot_x86(f"pmu=model fault={fault} run={test}", *events, cpus=2).expect("FAIL")
    assert test in boot_x86(report.rerun(test), *events, cpus=2).expect("FAIL").failed


def test_the_rerun_line_of_too_few_cpus_passes_once_there_are_enough():
    test = "kernel.require.features"
    rerun = boot_x86(f"{OPTIONS} require=cpus:2").expect("FAIL").rerun(test)
    assert test in boot_x86(rerun).failed and test in boot_x86(rerun, cpus=2).passed
    assert test in boot_x86(boot_x86(f"{rerun} cpus=1", cpus=2).rerun(test), cpus=2).failed


def test_a_stretch_without_the_boot_cpu_prints_a_heartbeat():
    test = "model.amd.soak.sampling"
    report = boot_x86(f"pmu=model run={test} stretch=18 cpus=1", cpus=2).expect("MODEL-PASS")
    assert f"# run: {test}\n# heartbeat: soak: pass 1," in report.text


# With this fault, CPUID promises a register that traps.
TRAPPING = "pmu=model fault=intel_global_control_absent"


def test_an_unexpected_trap_fails_the_test_and_names_the_access():
    test = "model.intel.count.alive"
    block = boot_x86(f"{TRAPPING} run={test}").expect("FAIL").failed[test]
    assert re.search(r'check: "(a read of|a write of 0x\w+ to) IA32_PERF_GLOBAL_\w+"', block)
    assert 'observed: "a protection fault"' in block


def test_an_unexpected_trap_keeps_the_tests_detail():
    test = "model.intel.register.aliases"
    block = boot_x86(f"{TRAPPING} run={test}").expect("FAIL").failed[test]
    assert re.search(r'check: ".*IA32_PERF_GLOBAL_\w+"\n  detail: "0x0 written to IA32_PMC', block)


def test_a_trap_outside_any_test_is_printed():
    report = boot_x86(f"{TRAPPING} run=model.intel.count.alive")
    header = report.text.partition("# run: ")[0]
    assert re.search(r"# note: model.intel: CPUs 0: .* IA32_PERF_GLOBAL_\w+ raised a prot", header)
