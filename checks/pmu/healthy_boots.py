"""Boots healthy machines again and again, each time with another seed, on a busy host.

The seed chooses the machine, its habits or shapes, skid, jitter, CPUs and the order of the tests.
Any verdict but a pass is a false alarm. Its report is kept in build/healthy/.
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

SKIDS = [0, 1, 7, 40, 300, 2810, 30000]
JITTERS = [0, 0, 5, 100, 3000]
# Parts whose errata include the habit far-overcount.
SMALL_CORES = [190, 182]
CLASH = "cannot be both"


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


def boot_emulated(dice, seed, options, cpus):
    # The profiles with many habits come more often.
    machine = dice.choices(PROFILES, [1 + len(habits_of(name)) / 4 for name in PROFILES])[0]
    profile = (f"{machine},x-pmu-skid={dice.choice(SKIDS)},x-pmu-jitter={dice.choice(JITTERS)}"
               f",x-pmu-seed={seed},hypervisor={dice.choice(['on', 'off'])}")
    if habits := some_of(dice, habits_of(machine), len(habits_of(machine))):
        profile += ",x-pmu-habits=" + "+".join(habits)
    if "far-overcount" in habits:
        profile += f",model={dice.choice(SMALL_CORES)}"
    return machine, f"{profile}, {cpus} CPUs, {options}", boot_reference(profile, options, cpus=cpus)


def boot_model(dice, options, cpus):
    kernel, boot = dice.choice([("x86_64", boot_x86), ("x86_64", boot_x86), ("aarch64", boot_on_arm)])
    models = shapes_of_models(boot)
    model = dice.choices(list(models), [2 + len(shapes) for shapes in models.values()])[0]
    shapes = some_of(dice, models[model], 8)
    options += (f" pmu=model run=model.{model}.* latency={dice.choice(SKIDS)}"
                f" jitter={dice.choice(JITTERS)}")
    while True:
        given = options + (f" shape={','.join(shapes)}" if shapes else "")
        report = boot(given, cpus=cpus)
        # Two designs of one model exclude each other, which only the kernel knows.
        if len(shapes) < 2 or CLASH not in report.text:
            return f"model.{model}", f"{kernel} kernel, {cpus} CPUs, {given}", report
        shapes.pop()


def boot_on_arm(options, cpus=1):
    return boot_arm(options, cpus=cpus, icount=False)


def boot_one(seed):
    """Returns the machine's name, its whole setting, and the report."""
    dice = random.Random(seed)
    cpus = dice.choice([1, 1, 1, 1, 2, 2, 3])
    options = f"seed={seed} order={dice.choice(['fixed', 'shuffled'])}"
    if dice.random() < 0.55:
        return boot_emulated(dice, seed, options, cpus)
    return boot_model(dice, options, cpus)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boots", type=int, default=2000)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=os.cpu_count() + 2, metavar="N",
                        help="boots at a time; by default more than there are cores")
    parser.add_argument("--no-load", action="store_true", help="start no busy loop beside them")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.boots)
    kept = BUILD / "healthy"
    kept.mkdir(exist_ok=True)
    booted, alarms = collections.Counter(), 0
    load = None if arguments.no_load else subprocess.Popen(
        [sys.executable, "-c", "while True: pass"], preexec_fn=lambda: os.nice(5))
    pool = concurrent.futures.ThreadPoolExecutor(arguments.jobs)
    try:
        for seed, (machine, setting, report) in zip(seeds, pool.map(boot_one, seeds)):
            booted[machine] += 1
            if report.verdict not in ("PASS", "MODEL-PASS"):
                alarms += 1
                (kept / f"{seed}.txt").write_text(report.text)
                print(f"{setting}: {report.verdict}", *sorted(report.causes()), flush=True)
            if booted.total() % 100 == 0:
                print(f"{booted.total()} boots, {alarms} false alarms", flush=True)
    finally:
        if load:
            load.kill()
        pool.shutdown(cancel_futures=True)
    print(", ".join(f"{machine} {count}" for machine, count in sorted(booted.items())))
    print(f"{booted.total() - alarms} passed, {alarms} failed")
    return 1 if alarms else 0


if __name__ == "__main__":
    sys.exit(main())
