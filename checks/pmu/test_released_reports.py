"""Every test of release 0.1.0 still exists, with the same result.

The order has changed, so that the first failure is the one nearest the cause.
released/ holds that release's reports. Never edit or regenerate them.
"""
import gzip
from pathlib import Path

import pytest

from harness import Report, boot_arm, boot_reference, boot_x86, emulator


def released(machine):
    path = Path(__file__).with_name("released") / f"{machine}.tap.gz"
    return Report(gzip.decompress(path.read_bytes()).decode())


@pytest.mark.parametrize("profile", ["intel-v4", "amd-v2", "knc"])
def test_x86_reference_machine(profile):
    boot_reference(f"{profile},x-pmu-skid=20", "seed=1", cpus=2).expect_results_of(
        released(profile))


def test_arm_at_el2():
    report = boot_arm("seed=1", cpu="cortex-a57", cpus=2, qemu=emulator("get-qemu", "7.2"),
                      machine="virt,virtualization=on,gic-version=3")
    report.expect_results_of(released("arm-el2"))


@pytest.mark.parametrize("model", ["intel", "amd", "ibs", "knc", "armv8", "itanium"])
def test_model(model):
    boot_x86(f"seed=1 pmu=model run=model.{model}.*", cpus=2).expect_results_of(
        released(f"model.{model}"))
