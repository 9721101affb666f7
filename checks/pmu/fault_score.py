#!/usr/bin/python3
"""Switches on each fault of the models, one to a boot, and prints how many the tests catch."""
import argparse
import collections
import fnmatch
import functools
import os
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from harness import boot_riscv, boot_x86  # noqa: E402

Fault = collections.namedtuple("Fault", "name kind tests sentence strict_reason")
Trial = collections.namedtuple("Trial", "fault failed caught")

# Two, so that the seed has a CPU to choose, and one CPU can disturb another.
CPUS = 2
EVENT_LIST = Path(__file__).with_name("model.events")
# MODEL_STRICT_FAULT() puts this between the sentence and the reason.
STRICT = ". Only strict=on fails it: "


def listing():
    report = boot_x86("pmu=model list").expect("MODEL-PASS")
    faults = [Fault(*text.split(": ", 3), reason) for line in report.comments("fault")
              for text, _, reason in [line.partition(STRICT)]]
    # Too rare for a default run; test_soak.py has those.
    return [fault for fault in faults if ".soak." not in fault.tests]


def healthy_tests():
    """The tests of the default run that pass on a model. The score is valid only if all do."""
    report = boot_x86("pmu=model", cpus=CPUS).expect("MODEL-PASS")
    return [name for name in report.passed if name.startswith("model.")]


def judge(report):
    """What is wrong with the report of a run that had a fault; None if it was caught."""
    if report.verdict != "FAIL":
        return f"the verdict is {report.verdict}"
    if not all("  rule: " in block for block in report.failed.values()):
        return "a test failed without naming a rule"
    return None


def models_of(fault):
    """A run= list of all tests of the models on which the fault's tests run."""
    models = {".".join(tests.split(".")[:2]) for tests in fault.tests.split(",")}
    return ",".join(f"{model}.*" for model in sorted(models))


def try_fault(fault, seed, whole_run):
    options = f"pmu=model fault={fault.name} seed={seed}"
    if fault.strict_reason:
        options += " strict=on"
    if "entry_state" in fault.tests:
        options += " entry=reset"  # by default, a state that firmware can leave is no failure
    # The hazards run only when named.
    whole_run &= ".hazard." not in fault.tests
    # A boot for each named test, since each must fail.
    choices = [f" run={tests}"
               for tests in ([models_of(fault)] if whole_run else fault.tests.split(","))]
    attached = ("-initrd", EVENT_LIST) if ".event." in fault.tests else ()
    # These tests need RISC-V's own trapping instructions.
    boot = functools.partial(boot_riscv, icount=False) if ".retire." in fault.tests else boot_x86
    failed, caught = [], True
    for choice in choices:
        report = boot(options + choice, *attached, cpus=CPUS)
        failed += report.failed
        if problem := judge(report):
            print(f"MISSED {fault.kind} ({options}{choice}): {problem}", flush=True)
            caught = False
    return Trial(fault, failed, caught)


def is_named(fault, failures):
    return any(fnmatch.filter(failures, tests) for tests in fault.tests.split(","))


def print_first_failures(trials):
    others = [trial for trial in trials if not is_named(trial.fault, trial.failed[:1])]
    for trial in others:
        if trial.failed:
            print(f"OTHER FIRST {trial.fault.name}: {trial.failed[0]}, not {trial.fault.tests}")
    named = sum(is_named(trial.fault, trial.failed) for trial in trials)
    first = len(trials) - len(others)
    print(f"Runs in which the test named for the fault failed: {named} of {len(trials)}")
    print(f"Runs in which it was the first failure: {first} of {len(trials)} "
          f"({100 * first // len(trials)}%)")


def without_pmu(name):
    """A portable test counts once, on whichever model it fails."""
    return name.split(".", 2)[-1]


def print_score(trials, tests, whole_run):
    failed = {without_pmu(name) for trial in trials for name in trial.failed}
    never = sorted({without_pmu(name) for name in tests} - failed)
    if tests:
        print(f"Tests that no fault has made fail: {', '.join(never) or 'none'}")
    if whole_run:
        print_first_failures(trials)
    for fault in sorted({trial.fault for trial in trials if trial.fault.strict_reason}):
        print(f"Needs strict=on: {fault.name}: {fault.strict_reason}")
    caught_by = "the default run of their model" if whole_run else "the test named for them"
    caught = sum(trial.caught for trial in trials)
    faults = {trial.fault for trial in trials}
    print(f"Fault score: {caught} of {len(trials)} caught by {caught_by} "
          f"({len(faults)} faults of {len({fault.kind for fault in faults})} kinds)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="GLOB",
                        help="names or kinds of the faults to try; by default all")
    parser.add_argument("--whole-run", action="store_true",
                        help="run every test of the fault's model, not only the one named for it")
    parser.add_argument("--seeds", type=int, default=1, metavar="N", help="try seeds 1 to N")
    parser.add_argument("--sample", type=int, metavar="N",
                        help="try only N of the faults, always the same N of the same list")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), metavar="N",
                        help="boots at a time")
    arguments = parser.parse_args()
    if any(n is not None and n < 1 for n in (arguments.seeds, arguments.sample, arguments.jobs)):
        parser.error("--seeds, --sample and --jobs must be at least 1")

    faults = listing()
    twice = [name for name, n in collections.Counter(f.name for f in faults).items() if n > 1]
    if twice:
        sys.exit(f"two faults have the name {twice[0]}")
    if arguments.patterns:
        faults = [fault for fault in faults for words in [(fault.name, fault.kind)]
                  if any(fnmatch.filter(words, pattern) for pattern in arguments.patterns)]
    if not faults:
        parser.error("no fault matches")
    if arguments.sample:
        faults = random.Random(1).sample(sorted(faults), min(arguments.sample, len(faults)))
    with ThreadPoolExecutor(arguments.jobs) as pool:
        pending = [pool.submit(try_fault, fault, seed, arguments.whole_run)
                   for fault in faults for seed in range(1, arguments.seeds + 1)]
    trials = [future.result() for future in pending]
    is_part = arguments.patterns or arguments.sample
    print_score(trials, [] if is_part else healthy_tests(), arguments.whole_run)
    return not all(trial.caught for trial in trials)


if __name__ == "__main__":
    sys.exit(main())
