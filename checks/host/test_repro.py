"""From a failure to a script, a C test, a bug report and a bisection."""
import re
import shlex
import subprocess
import sys

import pytest

from harness import ROOT, Report, emulator
from host.logs import TOOL, pmutest

sys.path.insert(0, str(ROOT / "tools"))
from pmutest_host.script import c_arm64, c_x86  # noqa: E402

TEST = "model.amd.overflow.rewrite"
MODEL = ["--arch", "x86_64", "--accel", "tcg", "pmu=model", "seed=7"]
FAULT = "fault=nearer_wrap_ignored"
SCRIPTS = sorted((ROOT / "tools/known-faults/scripts").glob("kvm-*-late-overflow.script"))


@pytest.fixture(scope="module")
def log():
    return pmutest("run", *MODEL, FAULT, "--smp", 3, "latency=5",
                   f"run={TEST},model.amd.count.alive").stdout


def test_repro_gives_a_script_that_run_takes(log, tmp_path):
    script = tmp_path / "a b.script"
    script.write_text(pmutest("repro", "-", "overflow.rewrite", stdin=log).stdout)
    assert f"# {TEST}: A running counter" in script.read_text()
    assert pmutest("run", "--script", script, *MODEL, FAULT).returncode == 1
    assert pmutest("run", "--script", script, *MODEL).returncode == 0


@pytest.mark.parametrize("change, test, code, message", [
    (("", ""), "model.amd.count.alive", 2, "did not fail"),
    (("", ""), "nothing", 2, f"these failed: {TEST}"),
    (("(?m)^# step: .*\n", ""), TEST, 4, "the log has no steps"),
    (("(?s)# step: [^\n]* expect .*", ""), TEST, 4, "cut short"),
    (("# checksum: .*\n", ""), TEST, 0, "the log is damaged")])
def test_repro_says_what_is_missing(log, change, test, code, message):
    done = pmutest("repro", "-", test, stdin=re.sub(*change, log))
    assert done.returncode == code and message in done.stderr
    assert bool(done.stdout) == (code == 0)


def test_the_bug_report_stands_alone_and_its_command_fails_alike(log):
    text = pmutest("explain", TEST, "--log", "-", "--qemu", "/no/qemu", stdin=log).stdout
    for part in ("rule: A running", "ground: ", "QEMU: ", "host kernel: ", "  pmu amd\n",
                 "# observed: "):
        assert part in text
    assert "damaged" not in text
    words = shlex.split(text.partition("run it alone: ")[2].splitlines()[0])[1:]
    again = Report(pmutest(*words).stdout)
    assert again.failed == Report(log).failed and not again.passed
    assert again.comments("model") == Report(log).comments("model")


def test_the_command_fits_a_log_of_a_real_machine(log):
    serial = re.sub("(?m)^# host: .*\n", "", log).replace(" x86_64\n", " aarch64\n", 1)
    text = pmutest("explain", TEST, "--log", "-", stdin=serial).stdout
    assert text.startswith("The log is damaged")
    assert f"run --arch aarch64 --smp 3 pmu=model seed=7 {FAULT} latency=5 run={TEST}\n" in text


def c_test(tmp_path, text):
    (tmp_path / "s").write_text(f"pmutest script 1\n{text}")
    return pmutest("repro", "--format", "kvm-unit-tests", "--script", tmp_path / "s")


def test_a_c_test_takes_the_steps(log, tmp_path):
    text = pmutest("repro", "-", TEST, "--format", "kvm-unit-tests", stdin=log).stdout
    assert re.search(r"wrmsr\(PERF_CTL\d, 0x4100c0\);.*RUN_IN_USER\(SPIN_LOOP, \d+\);\n"
                     r"\ta = rdmsr\(PerfCntrGlobalStatus\);\n\tvalue = a & ", text, re.S)
    text = c_test(tmp_path, "pmu armv8 # */ oops\nrepeat 2\nread PMCR_EL0 user traps\nend").stdout
    assert "\t\tREAD_AT(AT_EL0, pmcr_el0);\n\t\treport(trap != NO_TRAP" in text
    assert "*/ oops" not in text
    text = c_test(tmp_path, "pmu amd\nmask interrupts\nread PERF_CTL0\nunmask interrupts").stdout
    assert "\tcli();\n\trdmsr(PERF_CTL0);\n\tsti();\n" in text
    for script in SCRIPTS:
        assert "report(" in pmutest("repro", "--format", "kvm-unit-tests", "--script",
                                    script).stdout


@pytest.mark.parametrize("text, message", [
    ("pmu intel\nwrite IA32_EFER 0", "line 3: "), ('pmu amd\nread PERF_CTL0"', "line 3: "),
    ("pmu amd\nrun cpuid_loop 1", "line 3: a C test can run only"),
    ("pmu armv8\nread PMCR_EL0 guest", "line 3: "), ("pmu amd\nexpect a = 1", "line 3: "),
    ("pmu intel\nwrite IA32_PEBS_ENABLE 0x10", "no PEBS buffer"),
    ("pmu amd\nread PERF_CTR0 as a\nexpect a in spin_loop", "line 4: "),
    ("pmu amd\nrepeat 2", "line 3: "), ("pmu knc\nsleep", "is for knc")])
def test_what_a_c_test_cannot_say_is_refused(tmp_path, text, message):
    done = c_test(tmp_path, text)
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr


@pytest.mark.parametrize("arch, test", [("x86_64", c_x86.X86Test), ("aarch64", c_arm64.Arm64Test)])
def test_the_c_tests_loops_are_the_kernels(arch, test):
    def words(text):
        return re.findall(r"[\w$#]+", text.replace(r"\n", " ").replace("rbx", "rbp"))

    source = (ROOT / f"arch/{arch}/workloads.c").read_text()
    for name, body in test.workloads.items():
        assert words(re.search(rf"\({name},(.*?)\.instructions", source, re.S)[1]) == words(body)


@pytest.mark.parametrize("words, code", [
    ([*MODEL, f"run={TEST}"], 0), ([*MODEL, f"run={TEST}", FAULT], 1),
    ([*MODEL, "run=misspelt"], 125), (MODEL[:4], 125), ([*MODEL, "--qemu", "/bin/false"], 125),
    ([*MODEL, "--qemu", "/no/qemu"], 125), (["--no-such-flag"], 125), (["--dry-run"], 125)])
def test_bisect_gives_125_for_all_that_is_no_answer(words, code):
    assert pmutest("run", "--bisect", *words).returncode == code


def test_git_bisects_over_the_packaged_qemu_releases(tmp_path):
    """Since 7.2, an event counter's overflow waits for a read. One commit does not start."""
    def git(*words):
        return subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.org",
                               *words], cwd=tmp_path, check=True, capture_output=True,
                              text=True).stdout

    git("init")
    for number, release in enumerate(["5.2", "5.2", "broken", "5.2", "7.2", "10.0"]):
        binary = "/bin/false" if release == "broken" else emulator("get-qemu", release)
        (tmp_path / "qemu").write_text(f'#!/bin/sh\n# {number}\nexec {binary} "$@"\n')
        (tmp_path / "qemu").chmod(0o755)
        git("add", "qemu")
        git("commit", "-m", f"QEMU {release}")
    git("bisect", "start", "HEAD", "HEAD~5")
    git("bisect", "run", TOOL, "run", "--bisect", "--arch", "aarch64", "--accel", "tcg",
        "--qemu", "./qemu",
        "--script", ROOT / "tools/known-faults/scripts/qemu-arm64-late-overflow.script")
    assert re.search(r"# skip: .* QEMU broken\n.*# first bad commit: \S+ QEMU 7.2\n",
                     git("bisect", "log"), re.S)
