"""Boots healthy machines again and again, each time with another seed, on a busy host.

Any verdict but a pass is a false alarm. Its report is kept in build/healthy/.
"""
import argparse
import collections
import concurrent.futures
import os
import random
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from harness import BUILD, PROFILES, boot_reference, boot_x86  # noqa: E402

MODELS = ["intel", "amd", "ibs", "knc", "armv8", "itanium"]


def boot_one(seed):
    dice = random.Random(seed)
    cpus = dice.choice([1, 1, 1, 2])
    skid, jitter = dice.choice([0, 1, 7, 40, 300]), dice.choice([0, 0, 5, 100])
    options = f"seed={seed} order={dice.choice(['fixed', 'shuffled'])}"
    if dice.random() < 0.7:
        machine = dice.choice(PROFILES)
        profile = f"{machine},x-pmu-skid={skid},x-pmu-jitter={jitter},x-pmu-seed={seed}"
        report = boot_reference(profile, options, cpus=cpus)
        return machine, f"{profile}, {cpus} CPUs, {options}", report
    machine = f"model.{dice.choice(MODELS)}"
    options += f" pmu=model run={machine}.* latency={skid} jitter={jitter}"
    return machine, f"{cpus} CPUs, {options}", boot_x86(options, cpus=cpus)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boots", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=1)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.boots)
    kept = BUILD / "healthy"
    kept.mkdir(exist_ok=True)
    booted, alarms = collections.Counter(), 0
    # The load: one busy loop, and more machines at once than there are cores.
    load = subprocess.Popen([sys.executable, "-c", "while True: pass"],
                            preexec_fn=lambda: os.nice(5))
    pool = concurrent.futures.ThreadPoolExecutor(os.cpu_count() + 2)
    try:
        for seed, (machine, setting, report) in zip(seeds, pool.map(boot_one, seeds)):
            booted[machine] += 1
            if report.verdict not in ("PASS", "MODEL-PASS"):
                alarms += 1
                (kept / f"{seed}.txt").write_text(report.text)
                print(f"{setting}: {report.verdict}", *report.failed, flush=True)
            if booted.total() % 100 == 0:
                print(f"{booted.total()} boots, {alarms} false alarms", flush=True)
    finally:
        load.kill()
        pool.shutdown(cancel_futures=True)
    print(", ".join(f"{machine} {count}" for machine, count in sorted(booted.items())))
    print(f"{booted.total() - alarms} passed, {alarms} failed")
    return 1 if alarms else 0


if __name__ == "__main__":
    sys.exit(main())
