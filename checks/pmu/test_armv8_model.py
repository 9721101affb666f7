"""model.armv8 passes in each of its shapes, and what a shape lacks is skipped."""
import pytest

from harness import boot_arm, boot_x86

OPTIONS = "pmu=model run=model.armv8.*"


def test_every_test_of_pmuv3_runs_on_the_default_shape():
    report = boot_arm(OPTIONS, cpus=2, icount=False).expect("MODEL-PASS")
    assert set(report.skipped) == {"model.armv8.events.overcount", "model.armv8.edge.exit"}
    assert not report.comments("deviation") and not report.comments("workaround")


@pytest.mark.parametrize("shape, cpus, shown, skipped", [
    ("el1", 1, "freeze=1 interrupt=1", "el2.enable"),
    ("v3", 1, "version=3 counters=6 width=32", "freeze.on_overflow"),
    ("cycles_only", 1, "revision=7 width=64", "swinc.exact"),
    ("one_counter", 1, "counters=1 ", "chain.carry"),
    ("31_counters", 1, "counters=31 ", "access.missing_counter"),
    ("big_little", 2, "cpus=1 version=3 counters=4 width=32", None),
    ("held", 1, "counters=6", "pmcr.reset_bits"),
    ("spis", 2, "cpus=0-1", None),
    ("shared_spi", 2, "cpus=0-1", "sample.interrupt"),
    ("no_line", 1, "counters=6", "sample.interrupt"),
])
def test_shape(shape, cpus, shown, skipped):
    report = boot_x86(f"{OPTIONS} shape=armv8_{shape}", cpus=cpus).expect("MODEL-PASS")
    assert any(shown in line for line in report.comments("pmu"))
    assert not skipped or f"model.armv8.{skipped}" in report.skipped


def boot_shapes(shapes, cpus=1):
    names = ",".join(f"armv8_{shape}" for shape in shapes.split())
    return boot_arm(f"{OPTIONS} seed=1 shape={names}", cpu="cortex-a57", cpus=cpus, icount=False)


@pytest.mark.parametrize("shapes, deviations", [
    ("hpmn_zero pmee gicv2_spis late_chain late_freeze event_aliases",
     {"entry.hpmn", "events.code_bits"}),
    ("edge_line shared_cycles v3p9", {"cycles.twin"}),
    ("filtered_events cycle_steps ampere_one", {"pmceid.required"}),
    ("hpmn_zero pmee held edge_line", {"entry.hpmn"}),
    ("inexact_gates inexact_levels isb_branch late_line interrupt_drops", set()),
    ("kryo_silver", set()),
])
def test_habits_of_healthy_cores(shapes, deviations):
    report = boot_shapes(shapes).expect("MODEL-PASS")
    assert "model.armv8.sample.interrupt" in report.passed
    assert {f"model.armv8.{name}" for name in deviations} <= {
        line.split(":")[0] for line in report.comments("deviation")}


def test_the_erratum_of_little_cores_spares_the_big_ones():
    report = boot_shapes("big_little cortex_a53", cpus=2).expect("MODEL-PASS")
    assert report.comments("errata") == ["model.armv8: CPUs 1: a53-instructions"]
    assert "a53-instructions" in report.known["model.armv8.events.overcount"]
    assert "model.armv8.count.instructions" in report.passed


@pytest.mark.parametrize("fault, test, outcome", [
    ("enables_need_pause", "masks.start_and_stop", "hides"),
    ("write_drops_user", "count.user_after_write", "hides"),
    ("write_ends_user", "count.user_after_write", "was tried, and did not help with"),
])
def test_a_workaround_is_named_and_its_fault_shown_whatever_run_says(fault, test, outcome):
    report = boot_x86(f"pmu=model run=model.armv8.count.alive fault=armv8_{fault}").expect("FAIL")
    [line] = report.comments("workaround")
    assert line.endswith(f"{outcome} the fault that {test} shows")
    assert list(report.failed) == [f"model.armv8.{test}"]
