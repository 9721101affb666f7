"""The steps of a failure, and scripts, on the models and on the emulated PMUs."""
import functools

import pytest

from harness import MACHINES, X86_KERNEL, boot, boot_arm, boot_reference, boot_x86, emulator
from pmu import script_score

# One for each way in which a check is tied to a step. `make script-score` tries all faults.
SAMPLE = {
    "counters_dead": "a count",
    "own_gate_cannot_stop": "a difference of counts",
    "branches_dead": "a difference of two zeros",
    "nearer_wrap_ignored": "a flag",
    "intel_select_bit_refused": "a trap",
    "armv8_user_may_write": "a missing trap",
    "last_counter_silent": "a lost interrupt",
    "interrupt_doubled": "an extra interrupt",
    "lvt_never_masks_itself": "a handler's read",
    "armv8_line_misses_pmcr": "one deciding bit",
    "pebs_stays_on": "a number of records",
    "lbr_ignores_ring": "an address",
    "amd_intel_globals_answer": "another vendor's register",
    "armv8_call_wrap_lost": "a flag, with interrupts masked",
    "intel_freeze_never_ends": "a count after a freeze",
}
INTEL = """pmutest script 1
pmu intel
on interrupt
    read LVTPC as l
    write IA32_PMC1 -1000
    write IA32_PERF_GLOBAL_OVF_CTRL 2
    write LVTPC 0x400
end
write LVTPC 0x400
write IA32_PERFEVTSEL1 0x5100c0
write IA32_PMC1 -1000
repeat 3
    repeat 2
        run spin_loop 125 user start IA32_PERF_GLOBAL_CTRL 2 stop IA32_PERF_GLOBAL_CTRL 0
    end
    wait interrupts 1
    expect interrupts = 1
    reset interrupts
end
expect l & 0x10000 != 0
read RDPMC(0x1) user traps protection
write CR4 0x100
read RDPMC(0x1) user as a
sleep
read IA32_PMC1 as b
expect b - a = 0
"""
RECORDS = """pmutest script 1
pmu intel
write DS_PEBS_MAXIMUM 0x1000
write DS_PEBS_THRESHOLD 0x1000
write IA32_PERFEVTSEL0 0x4104c4
write IA32_PMC0 -100
write IA32_PEBS_ENABLE 1
write MSR_LBR_SELECT 0x179
write IA32_DEBUGCTL 1
run spin_loop 150 user start IA32_PERF_GLOBAL_CTRL 1 stop IA32_PERF_GLOBAL_CTRL 0
read DS_PEBS_INDEX as i
expect i = 200
read PEBS_BUFFER(0xb0) as p
expect p in spin_loop
read MSR_LASTBRANCH_5_TO_IP as t
expect t outside branch_loop
expect t in spin_loop
"""


@pytest.fixture
def attach(tmp_path):
    def words(text, encoding="ascii"):
        (tmp_path / "my.script").write_bytes(text.encode(encoding))
        return "-initrd", tmp_path / "my.script"
    return words


@functools.cache
def faults():
    return {fault.name: fault for fault in script_score.core_faults()}


def steps_of(report, test):
    return [text.partition(": ")[2] for text in report.comments("step")
            if text.startswith(f"{test}: ")]


def test_a_script_fails_with_the_fault_and_passes_without():
    outcomes = {name: script_score.try_fault(faults()[name]).verdict for name in SAMPLE}
    assert outcomes == dict.fromkeys(SAMPLE, script_score.GOOD)


def test_shrinking_keeps_the_writes_that_start_the_counter():
    """Without them the script would fail as well, and on every machine."""
    test = "model.intel.count.alive"
    steps = steps_of(boot_x86(f"pmu=model fault=counters_dead run={test}").expect("FAIL"), test)
    assert [step.split()[0] for step in steps[2:]] == ["write", "run", "read", "expect"]
    assert "IA32_PERFEVTSEL" in steps[2] and " start IA32_PERF_GLOBAL_CTRL " in steps[3]


@pytest.mark.parametrize("options, traced", [
    ("", ["instructions"]), ("steps=off", []), ("xfail=*", []),
    ("steps=all", ["instructions", "overhead"])])
def test_which_failures_are_traced(options, traced):
    report = boot_x86("pmu=model fault=instructions_doubled "
                      f"run=model.intel.count.instructions,model.intel.count.overhead {options}")
    assert len(report.failed) + len(report.known) == 2
    assert [text.split(":")[0].split(".")[-1] for text in report.comments("step")
            if text.endswith("pmutest script 1")] == traced


def test_what_a_script_cannot_say_is_printed_as_it_was():
    test = "model.intel.pebs.bounds"
    steps = steps_of(boot_x86(f"pmu=model fault=pebs_overruns run={test}"), test)
    assert steps[0].startswith("# no script: ") and all(step.startswith("# ") for step in steps)
    assert any("IA32_PEBS_ENABLE" in step for step in steps)


def test_a_real_fault_of_qemu_gives_a_script_that_the_model_passes(attach):
    test = "armv8.line.follows_pmcr"
    report = boot_arm(f"run={test}")
    if test in report.passed:
        pytest.skip("this QEMU has mended the fault")
    script = attach("\n".join(steps_of(report.expect("FAIL"), test)))
    assert list(boot_arm("", *script).expect("FAIL").failed) == ["armv8.script.run"]
    assert boot_x86("pmu=model", *script).expect("MODEL-PASS").passed == {"model.armv8.script.run"}


def test_every_kind_of_step_on_a_native_pmu(attach):
    script = attach(INTEL.replace("\n", "\r\n"), "utf-16")
    assert boot_reference("intel-v4", "", *script, cpus=2).expect("PASS").passed == {
        "intel.script.run"}
    boot_reference("amd-v2", "", *script).expect("NO-PMU")


def test_a_script_reads_pebs_and_branch_records_or_skips_without_them(attach):
    emulator("x86-vmx/build")
    boot(["env", f"PMU_BOCHS_MODULE={attach(RECORDS)[1]}", MACHINES / "x86-vmx/run", "skylake",
          X86_KERNEL, "exit=poweroff"]).expect("PASS")
    wrong = attach(RECORDS.replace("p in", "p outside"))
    assert "line 14 of" in boot_x86("pmu=model shape=intel_v4", *wrong).expect("FAIL").text
    assert "SKIP no LBR" in boot_reference("intel-v4", "", *attach(RECORDS)).text


@pytest.mark.parametrize("right, wrong, line", [
    ("interrupts = 1", "interrupts = 2", 17), ("user as a", "user as a traps", 23),
    (" traps protection", "", 21), ("!= 0", "!= 0x10000", 20), ("b - a = 0", "b - a >= 1", 26)])
def test_a_wrong_expectation_fails_with_its_line(attach, right, wrong, line):
    report = boot_x86("pmu=model", *attach(INTEL.replace(right, wrong))).expect("FAIL")
    assert f"line {line} of the script" in report.failed["model.intel.script.run"]


def test_a_bad_line_is_refused_before_any_step(attach):
    report = boot_x86("pmu=model", *attach(INTEL + "write IA32_DS_AREA 0x1000\n")).expect("ERROR")
    assert "line 27: IA32_DS_AREA is no register" in report.text and not report.results


def test_an_interrupt_storm_fails_the_script(attach):
    script = attach("pmutest script 1\npmu armv8\non interrupt\nend\nwrite PMUIRQ_ENABLE 1\n"
                    "write PMINTENSET_EL1 1\nwrite PMOVSSET_EL0 1\nwait interrupts 100000\n")
    assert "storm" in boot_arm("", *script).expect("FAIL").failed["armv8.script.run"]
