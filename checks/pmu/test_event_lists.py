"""Event lists in the kernel. fault_score.py shows that each of their rules can fail."""
from pathlib import Path

import pytest

from harness import boot_arm, boot_reference, boot_riscv, boot_x86

MODEL_LIST = Path(__file__).with_name("model.events")
ON_MODEL = "pmu=model run=model.intel.event.*"
HEADER = "pmutest events 1\n"


@pytest.fixture
def attach(tmp_path):
    def arguments(text):
        (tmp_path / "list").write_text(HEADER + text)
        return "-initrd", tmp_path / "list"
    return arguments


def events(report):
    return {name: text for _, name, text in
            (line.split(": ", 2) for line in report.comments("event"))}


def test_each_event_gets_one_line():
    report = boot_x86(f"{ON_MODEL} strict=on", "-initrd", MODEL_LIST, cpus=2).expect("MODEL-PASS")
    found = events(report)
    assert len(report.comments("event")) == 9 and not report.skipped
    assert found["LOADS_AND_STORES"] == (
        "exact: moved by memory_loop, cache_miss_loop; 2500 in 500 iterations of memory_loop, "
        "which repeats; can be sampled")
    assert found["BRANCHES"].startswith("exact: moved by every workload;")
    assert found["FIXED_CYCLES"].startswith("exact:")
    assert found["NOTHING"] == "silent: no workload moved it"
    assert found["SMALL_CORES"] == "untested: it is for another kind of core"
    assert found["ANY_MSR"] == "untested: its extra register is not one of this PMU's"


def test_a_faulty_event_is_named_and_hides_no_other():
    report = boot_x86(f"{ON_MODEL} fault=event_low_on_counter", "-initrd", MODEL_LIST)
    assert "event LOADS_AND_STORES, code 0x83d0" in report.expect("FAIL").failed[
        "model.intel.event.same_on_counters"]
    assert [name for name, text in events(report).items() if text.startswith("faulty")] == [
        "LOADS_AND_STORES"]


@pytest.mark.parametrize("fault", ["event_never_stops", "event_low_on_cpu"])
def test_no_other_test_sees_such_a_fault(fault):
    boot_x86(f"pmu=model run=model.intel.* fault={fault}").expect("MODEL-PASS")


def test_counters_whose_limits_are_unknown_may_differ(attach):
    report = boot_x86(f"{ON_MODEL} fault=event_low_on_counter",
                      *attach("event A 0x83d0 counters=unknown")).expect("MODEL-PASS")
    assert "expected 2500, observed 2000" in report.comments("deviation")[0]


def test_a_false_relation_is_a_deviation(attach):
    report = boot_x86(ON_MODEL, *attach("event I 0xc0\nevent B 0xc4\nrelation I <= B"))
    deviation, = report.expect("MODEL-PASS").comments("deviation")
    assert "I <= B" in deviation


@pytest.mark.parametrize("text, cause", [
    ("", "lists no event"),
    ("event A", "line 2: expected the event's code"),
    ("\nevent A 0xc0 counters=64", "line 3: counters= takes"),
    ("event A 0xc0 msr=0x1a6", "line 2: msr= takes"),
    ("event A 0xc0\nrelation A <= B", "line 3: a relation names an event"),
    ("event A 0xc0\nrelation A + A", "line 3: expected a relation"),
    ("evnet A 0xc0", "line 2: expected `cpu GLOB`"),
    ("event A 1\n" * 8193, "line 8194: a list holds at most"),
], ids=lambda value: value[:20])
def test_a_bad_line_is_refused_with_its_number(attach, text, cause):
    assert cause in boot_x86(ON_MODEL, *attach(text)).expect("ERROR").text


def test_a_list_takes_4096_events(attach):
    text = "".join(f"event E{n} 0x{n + 256 << 8 & 0xffff | 0x77:x} counters=0\n"
                   for n in range(4096))
    report = boot_x86("pmu=model run=model.intel.event.counts", *attach(text))
    assert len(report.expect("MODEL-PASS").comments("event")) == 4096


def test_a_list_for_another_cpu_is_refused_unless_the_user_insists(attach):
    arguments = attach("cpu GenuineIntel family 0x6 model 0x6a *\nevent BRANCHES 0xc4")
    assert "give any-cpu" in boot_reference("intel-v4", "", *arguments).expect("ERROR").text
    for profile, option in ("intel-v4", "any-cpu"), ("intel-v5", ""):
        report = boot_reference(profile, f"run=intel.event.* {option}", *arguments).expect("PASS")
        assert events(report)["BRANCHES"].startswith("exact")


def test_a_riscv_list(attach):
    report = boot_riscv("pmu=model run=model.riscv.event.*", *attach("event BRANCHES 0x5"))
    assert events(report.expect("MODEL-PASS"))["BRANCHES"].startswith("exact")


def test_an_arm_list(attach):
    report = boot_arm("run=armv8.event.*", *attach(
        "cpu *MIDR 0x41??d07?*\nevent INST_RETIRED 0x8\nevent L1D_CACHE 0x4"), cpu="cortex-a57")
    found = events(report.expect("PASS"))
    assert found["INST_RETIRED"].startswith("exact") and found["L1D_CACHE"].startswith("silent")
