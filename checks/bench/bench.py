"""Measures pmutest against its limits. Each timed run alternates with a run of its baseline."""
import argparse
import gzip
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
import harness  # noqa: E402
from harness import BUILD, ICOUNT, PROFILES, QUIET, ROOT  # noqa: E402
from harness import boot_arm, boot_reference, boot_x86  # noqa: E402

LINE_BYTES_A_SECOND = 115200 / 10
LINUX_SAMPLE_INSTRUCTIONS = 1976
SAMPLE_LIMIT = LINUX_SAMPLE_INSTRUCTIONS // 3


def row(what, figure, target, met):
    print(f"{what:<46} {figure:<58} {target:<14} {'met' if met else 'MISSED'}", flush=True)


def spread(values, digits=2):
    return (f"{statistics.median(values):.{digits}f} "
            f"({min(values):.{digits}f} to {max(values):.{digits}f})")


def seconds(action):
    started = time.monotonic()
    action()
    return time.monotonic() - started


def in_turn(rounds, *actions):
    """One list of times for each action. A round that warms the caches is thrown away."""
    return list(zip(*[[seconds(action) for action in actions] for _ in range(rounds + 1)][1:]))


def finished(report):
    assert report.verdict in ("PASS", "MODEL-PASS", "FAIL"), report.problems()
    return report


def number(report, pattern):
    return int(re.search(pattern, report.text).group(1))


def beside_empty(what, rounds, ours, empty_command, target):
    times, empty = in_turn(rounds, lambda: finished(ours()), lambda: harness.boot(empty_command))
    more = [a - b for a, b in zip(times, empty)]
    ratios = [a / b for a, b in zip(times, empty)]
    row(what, f"{spread(more)} s more; {spread(ratios, 0)} times {statistics.median(empty):.2f} s",
        f"< {target} s", statistics.median(more) < target)


def bench_arm(arguments):
    empty = ["qemu-system-aarch64", *QUIET, "-M", "virt", "-cpu", "max", *ICOUNT, "-kernel",
             BUILD / "bench/empty-aarch64.bin"]
    actions = [lambda: finished(boot_arm()), lambda: harness.boot(empty)]
    if arguments.peer:
        # Its own default CPU, GIC and options; only the clock is set as ours is.
        with tempfile.NamedTemporaryFile("w", suffix="-qemu", delete=False) as wrapper:
            wrapper.write('#!/bin/sh\n'
                          f'exec qemu-system-aarch64 -nic none {" ".join(ICOUNT)} "$@"\n')
        os.chmod(wrapper.name, 0o700)
        actions.append(lambda: subprocess.run(
            ["./run_tests.sh", "-g", "pmu"], cwd=arguments.peer, capture_output=True,
            stdin=subprocess.DEVNULL, env={**os.environ, "QEMU": wrapper.name, "ACCEL": "tcg"}))
    ours, nothing, *peer = in_turn(arguments.rounds, *actions)
    print(f"arm64, start to verdict: {spread(ours)} s; an empty kernel {spread(nothing)} s")
    if peer:
        os.unlink(wrapper.name)
        ratios = [a / b for a, b in zip(ours, peer[0])]
        row("arm64, beside kvm-unit-tests", f"{spread(ratios, 3)} of {spread(peer[0])} s", "<= 0.1",
            statistics.median(ratios) <= 0.1)


def bench_x86(arguments):
    empty = ["-kernel", BUILD / "bench/empty-x86_64.bin"]
    for profile in PROFILES:
        beside_empty(f"emulated PMU {profile}", arguments.rounds, lambda: boot_reference(profile),
                     [*harness.reference_command(profile), *empty], 2)
    beside_empty("all models, stock x86 QEMU", arguments.rounds, lambda: boot_x86("pmu=model"),
                 ["qemu-system-x86_64", *QUIET, "-cpu", "max", *empty], 5)


def bench_events(arguments):
    for pmu, profile in ("icx", "intel-v5"), ("amd64_fam19h_zen4", "amd-v2"):
        with tempfile.NamedTemporaryFile() as events:
            subprocess.run([ROOT / "tools/pmutest", "events", pmu], stdout=events, check=True,
                           stderr=subprocess.DEVNULL)
            times, = in_turn(arguments.rounds, lambda: boot_reference(
                profile, "", "-initrd", events.name, cpus=2).expect("PASS"))
        row(f"{pmu}'s events and all tests, two CPUs", f"{spread(times)} s", "< 60 s",
            statistics.median(times) < 60)


def bench_instructions(_):
    # Under -icount shift=0, a nanosecond is an instruction.
    for gic in (2, 3):
        report = boot_arm("run=armv8.sample.prompt,armv8.measure.sample_cost",
                          machine=f"virt,gic-version={gic}")
        for counted, title in (("user code", "one sample"),
                               ("both levels", "one sample, counting the kernel too")):
            cost = number(report, rf"{title}: (\d+) ns")
            row(f"one sample of {counted}, arm64, GICv{gic}",
                f"{cost} instructions, {cost / LINUX_SAMPLE_INSTRUCTIONS:.2f} of Linux's",
                f"<= {SAMPLE_LIMIT}", cost <= SAMPLE_LIMIT)
    # The minimum is 2: the start or stop write, and an ISB or the load of WRMSR's operand.
    tests = "run=*.count.overhead,*.count.instructions"
    reports = {"armv8": boot_arm(tests), "intel": boot_reference("intel-v4", tests)}
    for pmu, report in reports.items():
        added = number(report, r"added by the window: (\d+) instructions")
        constant = f"{pmu}.count.instructions" in report.passed
        row(f"instructions that the window adds, {pmu}",
            f"{added}, {'constant' if constant else 'NOT CONSTANT'}; the least is 2", "<= 4",
            added <= 4 and constant)


def cpu_seconds_of(action):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = action()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, result


def bench_scale(_):
    def boot(cpus, memory):
        return boot_reference("intel-v4", "", "-m", memory, cpus=cpus, timeout=1200)

    few_time, few = cpu_seconds_of(lambda: boot(4, 64))
    many_time, many = cpu_seconds_of(lambda: boot(64, 128))
    row("4 CPUs in 64 MiB", str(few.verdict), "a pass", str(few.verdict).endswith("PASS"))
    ratio = (many_time / 64) / (few_time / 4)
    row("host time for each CPU, 64 beside 4",
        f"{ratio:.2f}: {many_time / 64:.2f} s beside {few_time / 4:.2f} s; {many.verdict}",
        "flat (< 1.5)", ratio < 1.5)
    growth = len(many.text) / len(few.text)
    row("a passing report, 64 CPUs beside 4", f"{growth:.3f}: {len(many.text)} bytes",
        "flat (< 1.05)", growth < 1.05)
    arm = boot_arm("", "-m", 64, cpus=4)
    row("4 arm64 CPUs in 64 MiB", f"CPUs {arm.comments('cpus')[0]}; {arm.verdict}",
        "a verdict", arm.verdict in ("PASS", "FAIL"))
    used = [number(report, r"# memory: (\d+) KiB") for report in (few, many)]
    each = (used[1] - used[0]) / 60
    row("memory for each further CPU", f"{each:.0f} KiB", "<= 256 KiB", each <= 256)


def bench_serial(_):
    # The emulated Arm PMU has faults, so no run on it passes.
    reports = [boot_reference(profile, cpus=2) for profile in PROFILES]
    longest = max(len(report.text) + report.text.count("\n") for report in map(finished, reports))
    row("the longest passing report at 115,200 baud", f"{longest / LINE_BYTES_A_SECOND:.2f} s",
        "< 3 s", longest < 3 * LINE_BYTES_A_SECOND)


def bench_folder(_):
    text = gzip.decompress((ROOT / "checks/pmu/released/intel-v4.tap.gz").read_bytes())

    def cost(logs):
        """CPU seconds, and the peak of memory in MB."""
        with tempfile.TemporaryDirectory() as folder:
            for n in range(logs):
                Path(folder, f"node{n}.log").write_bytes(text)
            child = subprocess.Popen([ROOT / "tools/pmutest", "report", folder, "--format", "html"],
                                     stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6

    (few, _), (many, memory) = cost(200), cost(2000)
    row("report on 2,000 logs beside 200", f"{many / few:.1f}: {many:.1f} s beside {few:.2f} s",
        "<= 12", many <= 12 * few)
    row("memory of report on 2,000 logs", f"{memory:.0f} MB", "< 500 MB", memory < 500)


def bench_size(_):
    for name in ("x86_64.elf", "aarch64.img", "x86_64.efi", "aarch64.efi"):
        size = (BUILD / f"pmutest-{name}").stat().st_size / 1024
        row(f"pmutest-{name}", f"{size:.0f} KiB", "< 1 MiB", size < 1024)


def bench_build(arguments):
    with tempfile.TemporaryDirectory() as folder:
        tree = shutil.copytree(ROOT, Path(folder) / "tree",
                               ignore=shutil.ignore_patterns("build", ".git"))
        environment = {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin"}

        def make(*goals):
            subprocess.run(["make", "-j2", f"ARM64_PACKAGES={BUILD / 'arm64-packages'}", *goals],
                           cwd=tree, env=environment, check=True, capture_output=True)

        def edit():
            (tree / "tests/portable/count/basic.c").touch()
            make("kernels")

        clean = seconds(make)
        row("make -j2 from clean, less the download", f"{clean:.0f} s", "< 120 s", clean < 120)
        edits, = in_turn(arguments.rounds, edit)
        row("the kernels after one edit", f"{spread(edits)} s", "< 3 s",
            statistics.median(edits) < 3)


PARTS = {name.removeprefix("bench_"): part for name, part in list(globals().items())
         if name.startswith("bench_")}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, help="a built kvm-unit-tests folder for arm64")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    given = parser.parse_args()
    if given.peer and not (given.peer / "arm/pmu.flat").exists():
        parser.error(f"{given.peer} holds no arm/pmu.flat")
    print("Times are the median, with the least and the greatest.")
    for chosen in given.only:
        PARTS[chosen](given)
