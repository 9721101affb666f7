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


def test_the_handlers_loop_is_tested_on_perfmon_v2():
    report = boot_reference("amd-v2", "run=*.loop.*").expect("PASS")
    assert "amd.loop.second_pass" in report.passed


def test_a_debug_store_without_pebs_only_deviates():
    report = boot_reference("intel-v2,x-pmu-habits=bare-debug-store",
                            "run=intel.pebs.*,intel.discovery.*,intel.count.alive")
    report.expect("PASS")
    assert "IA32_PEBS_ENABLE" in report.comments("deviation")[0]


@pytest.mark.parametrize("fault", ["amd_host_guest_dropped", "amd_reserved_bit_refused"])
def test_what_a_hypervisor_may_do_deviates(fault):
    report = boot_x86(f"pmu=model fault={fault} run=model.amd.register.*,model.amd.control.*")
    assert report.expect("MODEL-PASS").comments("deviation")


def test_a_stray_status_bit_is_one_finding_that_names_the_test_before_it():
    report = boot_x86("pmu=model fault=intel_host_trace_bit "
                      "run=model.intel.count.*,model.intel.overflow.stray_status").expect("FAIL")
    assert "first seen at the end of " in report.failed["model.intel.overflow.stray_status"]


@pytest.mark.parametrize("shape, tests, cpus", [
    ("intel_late_pebs", "pebs.*", 1),
    ("intel_arch_pebs", "pebs.*,discovery.*,count.alive", 1),
    ("intel_throttled", "count.reference_*", 1),
    ("intel_zhaoxin", "*", 1),
    ("intel_arrow_lake", "register.*,discovery.*,count.top_down", 3),
    ("intel_raptor_lake", "register.*,discovery.*", 2),
    ("amd_zen5", "register.*,control.set_freeze", 1),
    ("ibs_op_only", "sample.*", 1),
])
def test_the_shape_of_a_real_part_passes(shape, tests, cpus):
    model = f"model.{shape.split('_')[0]}"
    tests = ",".join(f"{model}.{test}" for test in tests.split(","))
    boot_x86(f"pmu=model shape={shape} run={tests}", cpus=cpus).expect("MODEL-PASS")
