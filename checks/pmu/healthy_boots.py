"""Boots healthy machines again and again, each time with another seed, on a busy host.

The seed chooses the machine, its habits or shapes, skid, jitter, CPUs and the order of the tests.
Any verdict but a pass is a false alarm. Its command is printed, and its report is kept in
build/healthy/.
"""
import argparse
import collections
import concurrent.futures
import functools
import os
import random
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from harness import BUILD, PROFILES, boot_arm, boot_reference, boot_x86  # noqa: E402
from harness import reference_command  # noqa: E402

SKIDS = [0, 1, 7, 40, 300] * 3 + [1100, 2810, 30000]  # a long one triples the cost of a boot
JITTERS = [0, 0, 5, 100, 3000]
# Parts whose errata include the habit far-overcount.
SMALL_CORES = [190, 182]
# Parts without MSR_SMI_COUNT. SMIs as frequent as intel_smi's fail them: see verdicts.md.
NO_SMI_COUNT = {"intel_v1", "intel_v2", "intel_single", "intel_late_pebs", "intel_zhaoxin"}
CLASH = "cannot be both"
CPUS = [1] * 16 + [2, 2, 3]  # each CPU adds the cost of a whole boot
TIMEOUT = 900

boot_on_arm = functools.partial(boot_arm, icount=False)


@functools.cache
def habits_of(profile):
    """The reference machine lists a profile's habits when it is given one that it lacks."""
    refusal = subprocess.run([*reference_command(f"{profile},x-pmu-habits=?"), "-nic", "none"],
                             stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60)
    assert "habit" in refusal.stderr, refusal.stderr
    return refusal.stderr.partition("choose from: all")[2].split()


@functools.cache
def shapes_of_models(boot):
    """The models of a kernel, each with its shapes."""
    listing = boot("pmu=model list")
    shapes = [line.split(":")[0] for line in listing.comments("shape")]
    models = {line.split(".")[1] for line in listing.comments("test") if line.startswith("model.")}
    assert models, listing.problems()
    return {model: sorted(shape for shape in shapes if shape.startswith(f"{model}_"))
            for model in sorted(models)}


def some_of(dice, names, most):
    """None, one, several or as many as allowed, in random order."""
    limit = min(len(names), most)
    return dice.sample(names, min(limit, dice.choice([0, 1, 1, dice.randint(0, limit),
                                                      dice.randint(0, limit), limit])))


def with_habits(profile, habits, small_core):
    if habits:
        profile += ",x-pmu-habits=" + "+".join(habits)
    return profile + f",model={small_core}" * ("far-overcount" in habits)


def boot_emulated(dice, seed, options, cpus):
    # The profiles with many habits come more often.
    machine = dice.choices(PROFILES, [1 + len(habits_of(name)) / 4 for name in PROFILES])[0]
    profile = (f"{machine},x-pmu-skid={dice.choice(SKIDS)},x-pmu-jitter={dice.choice(JITTERS)}"
               f",x-pmu-seed={seed},hypervisor={dice.choice(['on', 'off'])}")
    habits = some_of(dice, habits_of(machine), len(habits_of(machine)))
    profile = with_habits(profile, habits, dice.choice(SMALL_CORES))
    return machine, boot_reference(profile, options, cpus=cpus, timeout=TIMEOUT)


def boot_model(dice, options, cpus):
    boot = dice.choice([boot_x86, boot_x86, boot_on_arm])
    models = shapes_of_models(boot)
    model = dice.choices(list(models), [2 + len(shapes) for shapes in models.values()])[0]
    shapes = some_of(dice, models[model], 8)
    if NO_SMI_COUNT & set(shapes):
        shapes = [shape for shape in shapes if shape != "intel_smi"]
    if "intel_single" in shapes:  # firmware would hold its only counter, which is rightly ERROR
        shapes = [shape for shape in shapes if shape != "intel_firmware"]
    options += (f" pmu=model run=model.{model}.* latency={dice.choice(SKIDS)}"
                f" jitter={dice.choice(JITTERS)}")
    while True:
        given = options + (f" shape={','.join(shapes)}" if shapes else "")
        report = boot(given, cpus=cpus, timeout=TIMEOUT)
        # Two designs of one model exclude each other, which only the kernel knows.
        if len(shapes) < 2 or CLASH not in report.text:
            return f"model.{model}", report
        shapes.pop()


def boot_random(seed):
    """Returns the machine's name and its report."""
    dice = random.Random(seed)
    cpus = dice.choice(CPUS)
    options = f"seed={seed} order={dice.choice(['fixed', 'shuffled'])}"
    if dice.random() < 0.5:
        return boot_emulated(dice, seed, options, cpus)
    return boot_model(dice, options, cpus)


def single_habits():
    """Each habit alone, on each profile that has it, bare and with the hypervisor bit."""
    return list(dict.fromkeys(
        with_habits(f"{machine},hypervisor={hypervisor}", [habit], small_core)
        for machine in PROFILES for habit in habits_of(machine)
        for hypervisor in ("on", "off") for small_core in SMALL_CORES))


def boot_single(profile):
    return profile.split(",")[0], boot_reference(profile, "seed=1", timeout=TIMEOUT)


def count_alarms(boot, settings, jobs):
    kept = BUILD / "healthy"
    kept.mkdir(exist_ok=True)
    booted, alarms = collections.Counter(), 0
    pool = concurrent.futures.ThreadPoolExecutor(jobs)
    try:
        for setting, (machine, report) in zip(settings, pool.map(boot, settings)):
            booted[machine] += 1
            if report.verdict not in ("PASS", "MODEL-PASS"):
                alarms += 1
                path = kept / f"{setting}.txt"
                path.write_text(report.text)
                print(f"{path}: {report.verdict or 'no verdict'}", *sorted(report.causes()))
                print(f"    {report.command}", flush=True)
            if booted.total() % 100 == 0:
                print(f"{booted.total()} boots, {alarms} false alarms", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    print(", ".join(f"{machine} {count}" for machine, count in sorted(booted.items())))
    print(f"{booted.total() - alarms} passed, {alarms} failed")
    return alarms


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boots", type=int, default=2000)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--each-habit", action="store_true",
                        help="first boot each habit of the reference machine alone")
    # The boots are each other's load: a guest is often paused by its host.
    parser.add_argument("--jobs", type=int, default=os.cpu_count() + 1, metavar="N",
                        help="boots at a time; by default more than there are cores")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.boots)
    alarms = 0
    if arguments.each_habit:
        alarms += count_alarms(boot_single, single_habits(), arguments.jobs)
    if seeds:
        alarms += count_alarms(boot_random, seeds, arguments.jobs)
    return 1 if alarms else 0


if __name__ == "__main__":
    sys.exit(main())
