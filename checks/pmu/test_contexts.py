"""The tests of contexts and software events pass on every healthy PMU, and fail on a faulty one."""
import pytest

from harness import boot_arm, boot_reference, boot_x86

CONTEXTS = "run=*.context.*"
EVERY_PMU = ["life_cycle", "total", "wrap", "cpu_wide", "inheritance", "resets", "notice",
             "blocking", "buffer", "batches", "leaks", "sessions", "switches", "fetch"]


def facts(report, test):
    found = [text.split(": ") for text in report.comments("fact")]
    return {title: value for name, title, value, *_ in found if name == test}


def expect_exact(report, pmu):
    assert {f"{pmu}.context.{name}" for name in EVERY_PMU} <= report.passed, report.problems()
    switches = facts(report, f"{pmu}.context.switches")
    assert int(switches["switches"]) >= 1000
    assert int(switches["moves"]) > 0
    assert switches["events too many"] == "0"


@pytest.mark.parametrize("profile, pmu", [
    ("intel-v1", "intel"), ("intel-v2,x-pmu-skid=20", "intel"), ("intel-v3", "intel"),
    ("intel-v4,x-pmu-skid=100,x-pmu-jitter=3000", "intel"), ("intel-v5", "intel"),
    ("amd-k8,x-pmu-jitter=300", "amd"), ("amd-core,x-pmu-skid=20", "amd"), ("amd-v2", "amd"),
    ("knc,x-pmu-skid=5", "knc")])
def test_emulated_x86_pmu(profile, pmu):
    report = boot_reference(profile, CONTEXTS, cpus=3).expect("PASS")
    expect_exact(report, pmu)
    if profile.startswith(("amd-core", "amd-v2")):
        assert "ibs.context.samples" in report.passed


@pytest.mark.parametrize("machine", ["virt", "virt,gic-version=3,virtualization=on"])
def test_arm(machine):
    report = boot_arm("run=armv8.context.*,armv8.isolate.counts xfail=armv8.isolate.counts",
                      cpus=4, machine=machine)
    expect_exact(report.expect("PASS"), "armv8")


@pytest.mark.parametrize("timing", ["", "latency=0", "latency=200 jitter=3000"])
@pytest.mark.parametrize("start, models", [(boot_x86, ["intel", "amd", "knc", "armv8", "itanium"]),
                                           (boot_arm, ["armv8", "itanium"])])
def test_models(start, models, timing):
    report = start(f"pmu=model {CONTEXTS} {timing}", cpus=2).expect("MODEL-PASS")
    for pmu in ["soft"] + [f"model.{model}" for model in models]:
        expect_exact(report, pmu)


@pytest.mark.parametrize("start, shape", [(boot_x86, ""), (boot_arm, ""),
                                          (boot_x86, "shape=itanium_first")])
def test_itanium_gets_the_portable_tests(start, shape):
    report = start(f"pmu=model run=model.itanium.* {shape}").expect("MODEL-PASS")
    assert {f"model.itanium.{name}" for name in [
        "count.instructions", "sample.interrupt", "control.truth_table", "program.random",
        "overflow.freeze", "context.debug_registers"]} <= report.passed


@pytest.mark.parametrize("test, fault, check", [
    ("itanium.context.life_cycle", "itanium_interrupt_bit_stops", "the running task reads"),
    ("itanium.context.cpu_wide", "itanium_interrupt_bit_stops", "events of the whole CPU"),
    ("itanium.context.inheritance", "itanium_interrupt_bit_stops", "events of the parent"),
    ("itanium.context.batches", "itanium_interrupt_bit_stops", "after the refused writes"),
    ("itanium.context.sessions", "itanium_interrupt_bit_stops", "events of the task"),
    ("itanium.context.fetch", "itanium_interrupt_bit_stops", "events after the reload"),
    ("itanium.context.total", "itanium_wrap_drops_event", "wrap is not yet handled"),
    ("itanium.context.wrap", "itanium_stop_drops_overflow", "once the period is over"),
    ("itanium.context.wrap", "itanium_resume_forgets_period", "once the period is over"),
    ("itanium.context.switches", "itanium_start_rarely_drops_event", "the task's total"),
    ("itanium.context.leaks", "itanium_buffer_write_lost", "what the last context left"),
    ("itanium.context.debug_registers", "itanium_debug_write_lost", "what the last context left"),
    ("itanium.overflow.freeze", "itanium_freeze_leaks", "while frozen"),
    ("itanium.control.monitors", "itanium_pp_opens_all", "whether it counts"),
    ("intel.context.resets", "lvt_drops_vector", "once the period is over"),
    ("intel.context.notice", "lvt_drops_vector", "once the period is over"),
    ("intel.context.blocking", "lvt_drops_vector", "once the period is over"),
    ("intel.context.buffer", "lvt_drops_vector", "once the period is over"),
    ("ibs.context.samples", "ibs_dead", "entries in the buffer")])
def test_fault_is_caught(test, fault, check):
    cpus = 2 if test.endswith("fetch") else 1
    report = boot_x86(f"pmu=model run=model.{test} fault={fault}", cpus=cpus).expect("FAIL")
    assert check in report.failed[f"model.{test}"]


def warnings(report):
    return [note for note in report.comments("note") if "softevents=" in note]


@pytest.mark.parametrize("start", [boot_x86, boot_arm])
@pytest.mark.parametrize("option, size", [("", 16), ("softevents=4096", 4096)])
def test_software_events(start, option, size):
    report = start(f"run=soft.* {option}", cpus=2).expect("MODEL-PASS")
    assert f"soft cpus=0-1 softevents={size}" in report.comments("pmu")
    assert not report.skipped and not warnings(report)
    assert {f"soft.events.{name}" for name in [
        "page_faults", "timer_ticks", "ipis", "task_switches"]} <= report.passed


def test_full_table_warns_once():
    report = boot_x86("run=soft.* softevents=2", cpus=2).expect("MODEL-PASS")
    assert warnings(report) == ["softevents=2 leaves no room for the software event TIMER_TICK"]
    assert set(report.skipped) == {f"soft.events.{name}" for name in [
        "timer_ticks", "ipis", "task_switches"]}


@pytest.mark.parametrize("size", ["0", "4097", "many"])
def test_bad_table_size(size):
    report = boot_x86(f"softevents={size}").expect("ERROR")
    assert f"softevents={size}" in report.text.split("Bail out!")[1]
