"""A test that goes wrong fails by name, and the run goes on."""
import re

import pytest

from harness import boot_arm, boot_x86

LATER = "model.armv8.count.alive"
OPTIONS = f"pmu=model run={LATER} watchdog=1"
BOOTS = {"x86_64": boot_x86, "aarch64": lambda *a, **k: boot_arm(*a, icount=False, **k)}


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
