"""One failure hides no other, and those that it causes are folded under it."""
import re

from harness import boot_x86


def boot(fault, tests, options="", cpus=1):
    run = ",".join(f"model.amd.{test}" for test in tests.split(","))
    return boot_x86(f"pmu=model fault={fault} run={run} {options}", cpus=cpus)


DOUBLED = ("instructions_doubled", "count.alive,count.instructions,count.overhead,count.branches")


def test_a_later_failure_names_its_root_cause():
    report = boot(*DOUBLED).expect("FAIL")
    assert report.causes() == {"model.amd.count.instructions"} and not report.skipped
    assert 'follows: "model.amd.count.instructions"' in report.failed["model.amd.count.overhead"]
    assert "model.amd.count.branches" in report.passed
    cause, = report.comments("cause")
    assert re.fullmatch(r".*instructions: CPU 0, .*; 1 test follows it: count.overhead", cause)


def test_a_failure_is_known_if_its_cause_is():
    report = boot(*DOUBLED, "xfail=*.count.instructions").expect("MODEL-PASS")
    assert report.known["model.amd.count.overhead"].startswith("follows model.amd.count.instr")
    boot(*DOUBLED, "xfail=*.count.overhead").expect("FAIL")


def test_a_known_failure_excuses_no_other_counter():
    # count.alive tries the slots event only on the fixed counter that has no other.
    report = boot_x86("pmu=model fault=slots_dead xfail=*.count.alive "
                      "run=model.intel.count.alive,model.intel.count.cycles").expect("FAIL")
    assert report.causes() == {"model.intel.count.cycles"}


def test_a_dead_counter_is_left_out_only_on_its_own_cpu():
    report = boot("counters_dead", "count.alive,count.together", cpus=2).expect("FAIL")
    assert report.passed == {"model.amd.count.together"}
    assert "model.amd.count.together: partly skipped: model.amd.count.alive failed" in (
        report.comments("fact"))


def test_a_deviation_that_an_smi_caused_is_measured_again():
    report = boot_x86("pmu=model shape=intel_smi run=model.intel.control.*").expect("MODEL-PASS")
    assert report.comments("retry") and not report.comments("deviation")


def test_an_smi_does_not_excuse_a_lost_interrupt_that_comes_again():
    report = boot_x86("pmu=model shape=intel_smi fault=interrupt_rarely_lost steps=off "
                      "run=model.intel.sample.many seed=4").expect("FAIL")
    assert report.comments("retry")
    assert "counters 0-7,32 of 0-7,32" in report.failed["model.intel.sample.many"]


def test_dead_counters_leave_the_tests_of_discovery_running():
    report = boot("counters_dead", "count.alive,discovery.features").expect("FAIL")
    assert report.passed == {"model.amd.discovery.features"}


def test_interrupts_that_are_lost_after_idling_are_one_finding():
    report = boot("idle_masks_interrupts", "sample.*,cross.*,loop.*,program.sampling", "seed=1")
    assert report.expect("FAIL").causes() == {"model.amd.sample.after_idle"}
    assert len(report.failed) > 3 and "hung" not in report.text


def test_a_shuffled_order_differs_and_keeps_causes_first():
    fixed, shuffled = (boot("none", "count.*_filter*,register.*", f"seed=1 order={order}").results
                       for order in ("fixed", "shuffled"))
    assert shuffled != fixed and sorted(shuffled) == sorted(fixed)
    assert (shuffled.index("ok model.amd.count.kernel_filter")
            < shuffled.index("ok model.amd.count.both_filters"))
