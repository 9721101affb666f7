#!/usr/bin/python3
"""For each fault of the x86 and Arm core models: does its first failure give a script of at most
40 steps, which fails with the fault and passes without it?"""
import argparse
import collections
import fnmatch
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from harness import QUIET, ROOT, X86_KERNEL, Report, boot_x86  # noqa: E402
from pmu.fault_score import CPUS, EVENT_LIST, listing, models_of  # noqa: E402

STEP_LIMIT = 40
GOAL = 80  # percent
GOOD = "good"
Outcome = collections.namedtuple("Outcome", "fault test steps verdict")


def core_faults():
    """IBS is no core PMU, and Itanium and RISC-V are neither x86 nor Arm."""
    return [fault for fault in listing()
            if not fault.tests.startswith(("model.ibs.", "model.itanium.", "model.riscv."))]


def boot_until_first_steps(options, *extra):
    """The tests after the first failure would take most of the score's time."""
    command = ["timeout", "300", "qemu-system-x86_64", *QUIET, "-accel", "tcg", "-cpu",
               "max,check=off", "-smp", str(CPUS), *extra, "-kernel", X86_KERNEL,
               "-append", f"exit=poweroff {options}"]
    lines = [""]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, text=True, errors="replace") as qemu:
        for line in qemu.stdout:
            if lines[-1].startswith("# step: ") and not line.startswith("# step: "):
                break
            lines.append(line)
        qemu.terminate()
    return Report("".join(lines))


def repro(report, test):
    """The script, and what the command said if there is none."""
    done = subprocess.run([ROOT / "tools/pmutest", "repro", "-", test], input=report.text,
                          capture_output=True, text=True)
    return done.stdout if done.returncode == 0 else "", done.stderr.strip()


def count_steps(script):
    lines = [line.partition("#")[0].strip() for line in script.splitlines()]
    return sum(bool(line) and not line.startswith(("pmutest ", "pmu ")) for line in lines)


def run_script(script, options):
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(script)
        file.flush()
        return boot_x86(options, "-initrd", file.name, cpus=CPUS).verdict


def try_fault(fault, seed=1, whole_run=False, logs=None):
    healthy = f"pmu=model seed={seed}"
    faulty = f"{healthy} fault={fault.name}"
    extra = " strict=on" * bool(fault.strict_reason)
    extra += " entry=reset" * ("entry_state" in fault.tests)
    tests = models_of(fault) if whole_run else fault.tests
    attached = ("-initrd", EVENT_LIST) if ".event." in fault.tests else ()
    report = boot_until_first_steps(
        f"{faulty}{extra} run={tests} skip=model.ibs.*,model.itanium.*", *attached)
    if logs:
        (logs / f"{fault.name}.tap").write_text(report.text)
    test = next(iter(report.failed), None)
    if not test:
        return Outcome(fault, "", 0, "no test of a core PMU failed")
    script, problem = repro(report, test)
    steps = count_steps(script)
    if not script:
        verdict = "no script: " + problem.splitlines()[-1].rpartition("no script: ")[2]
    elif steps > STEP_LIMIT:
        verdict = "too long"
    elif run_script(script, faulty) != "FAIL":
        verdict = "does not fail with the fault"
    elif run_script(script, healthy) != "MODEL-PASS":
        verdict = "DOES NOT PASS WITHOUT THE FAULT"
    else:
        verdict = GOOD
    return Outcome(fault, test, steps, verdict)


def print_score(outcomes):
    """Returns whether the goal is met."""
    for verdict, times in collections.Counter(each.verdict for each in outcomes).most_common():
        print(f"{times:4} {verdict}")
    lengths = sorted(each.steps for each in outcomes if each.verdict == GOOD)
    percent = 100 * len(lengths) // len(outcomes)
    median = f"; the median script has {lengths[len(lengths) // 2]} steps" if lengths else ""
    print(f"Script score: {len(lengths)} of {len(outcomes)} ({percent}%){median}")
    return percent >= GOAL


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="GLOB",
                        help="names or kinds of the faults to try; by default all")
    parser.add_argument("--whole-run", action="store_true",
                        help="take the first failure of all the model's tests, and not only of "
                        "the test named for the fault")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="try every Nth fault")
    parser.add_argument("--first", type=int, default=0, metavar="N", help="start with the Nth")
    parser.add_argument("--logs", type=Path, metavar="FOLDER", help="keep each fault's log there")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), metavar="N",
                        help="boots at a time")
    arguments = parser.parse_args()
    if min(arguments.every, arguments.jobs, arguments.first + 1) < 1:
        parser.error("--every and --jobs must be at least 1, and --first at least 0")

    faults = [fault for fault in core_faults()
              if any(fnmatch.filter((fault.name, fault.kind), pattern)
                     for pattern in arguments.patterns or ["*"])][arguments.first::arguments.every]
    if not faults:
        parser.error("no fault matches")
    if arguments.logs:
        arguments.logs.mkdir(parents=True, exist_ok=True)
    outcomes = []
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for outcome in pool.map(lambda fault: try_fault(fault, arguments.seed, arguments.whole_run,
                                                        arguments.logs), faults):
            outcomes.append(outcome)
            if outcome.verdict != GOOD:
                print(f"{outcome.fault.name}: {outcome.test}: {outcome.verdict}", flush=True)
    return not print_score(outcomes)


if __name__ == "__main__":
    sys.exit(main())
