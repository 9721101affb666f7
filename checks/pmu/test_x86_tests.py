"""The x86 tests that a default boot of the models does not reach."""
import pytest

from harness import boot_reference, boot_x86

RECORDS = "pmu=model run=model.intel.pebs.*,model.intel.lbr.*"


@pytest.mark.parametrize("shape, lacking", [
    ("intel_v2", {"pebs.groups", "pebs.together", "lbr.kept"}),
    ("intel_v3", {"pebs.groups"}),
    ("intel_v4", {"pebs.groups"}),
    ("intel_v6", set()),
])
def test_each_format_of_pebs_and_lbr_passes(shape, lacking):
    report = boot_x86(f"{RECORDS} shape={shape}").expect("MODEL-PASS")
    assert set(report.skipped) == {f"model.intel.{name}" for name in lacking}


@pytest.mark.parametrize("shape", ["intel_v2", "intel_v4"])
@pytest.mark.parametrize("fault, test", [
    ("lbr_loses_entry", "lbr.order"),
    ("lbr_stays_on", "lbr.disabled"),
    ("pebs_overruns", "pebs.bounds"),
])
def test_faults_show_in_the_older_formats_too(shape, fault, test):
    report = boot_x86(f"{RECORDS} shape={shape} fault={fault}").expect("FAIL")
    assert report.causes() == {f"model.intel.{test}"}


@pytest.mark.parametrize("fault", ["intel_global_starts_clear", "intel_starts_sampling"])
def test_the_state_at_entry_fails_only_when_a_reset_is_asked_for(fault):
    options = f"pmu=model run=model.intel.discovery.entry_state fault={fault}"
    boot_x86(options).expect("MODEL-PASS")
    boot_x86(f"{options} entry=reset").expect("FAIL")


@pytest.mark.parametrize("profile", ["intel-v5", "amd-v2"])
def test_an_emulated_pmu_starts_as_a_reset_leaves_it(profile):
    boot_reference(profile, "run=*.discovery.entry_state entry=reset", cpus=2).expect("PASS")


def test_the_style_of_an_absent_pmu_is_reported():
    report = boot_x86("run=kernel.discovery.absence", cpu="Nehalem").expect("MODEL-PASS")
    assert any("writing it is ignored" in fact for fact in report.comments("fact"))
