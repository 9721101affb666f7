"""Measures pmutest against its limits. Each timed run alternates with a run of its baseline."""
import argparse
import gzip
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
import harness  # noqa: E402
import peers  # noqa: E402
from harness import BUILD, ICOUNT, PROFILES, QUIET, ROOT  # noqa: E402
from harness import boot_arm, boot_reference, boot_riscv, boot_x86  # noqa: E402
from timing import cpu_seconds_of, finished, in_turn, number, row, seconds, spread  # noqa: E402

LINE_BYTES_A_SECOND = 115200 / 10
MANY_CPUS = 255
# One fault that few tests show, and two that many do.
STEPS_FAULTS = [("intel", "nearer_wrap_ignored"), ("amd", "instructions_doubled"),
                ("armv8", "wrap_stops_counter")]


def beside_empty(what, rounds, ours, empty_command, target):
    times, empty = in_turn(rounds, lambda: finished(ours()), lambda: harness.boot(empty_command))
    more = [a - b for a, b in zip(times, empty)]
    ratios = [a / b for a, b in zip(times, empty)]
    row(what, f"{spread(more)} s more; {spread(ratios, 0)} times {statistics.median(empty):.2f} s",
        f"< {target} s", statistics.median(more) < target)


def bench_arm(arguments):
    beside_empty("arm64 QEMU", arguments.rounds, boot_arm,
                 ["qemu-system-aarch64", *QUIET, "-M", "virt", "-cpu", "max", *ICOUNT, "-kernel",
                  BUILD / "bench/empty-aarch64.bin"], 1)


def bench_riscv(arguments):
    """That QEMU has many faults, and the kernel finds steps only for those that are not listed."""
    known = (ROOT / "tools/known-faults/qemu-7.2-riscv64.txt").read_text()
    listed = "xfail=" + ",".join(re.findall(r"^riscv\.\S+", known, re.M))
    empty = ["qemu-system-riscv64", *QUIET, "-M", "virt", "-cpu", "rv64,sscofpmf=true", *ICOUNT,
             "-kernel", BUILD / "bench/empty-riscv64.bin"]
    beside_empty("riscv64 QEMU", arguments.rounds, boot_riscv, empty, 1)
    beside_empty("riscv64 QEMU, with its known faults", arguments.rounds,
                 lambda: boot_riscv(listed), empty, 1)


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


def bench_steps(arguments):
    for pmu, fault in STEPS_FAULTS:
        options = f"pmu=model run=model.{pmu}.*"
        failing, passing = in_turn(
            arguments.rounds, lambda: boot_x86(f"{options} fault={fault}").expect("FAIL"),
            lambda: boot_x86(options).expect("MODEL-PASS"))
        ratios = [a / b for a, b in zip(failing, passing)]
        row(f"model.{pmu} with {fault}, over without", spread(ratios), "<= 3",
            statistics.median(ratios) <= 3)


def bench_window(_):
    # The minimum is 2: the start or stop write, and an ISB or the load of WRMSR's operand.
    tests = "run=*.count.overhead,*.count.instructions"
    reports = {"armv8": boot_arm(tests), "intel": boot_reference("intel-v4", tests)}
    for pmu, report in reports.items():
        added = number(report, r"added by the window: (\d+) instructions")
        constant = f"{pmu}.count.instructions" in report.passed
        row(f"instructions that the window adds, {pmu}",
            f"{added}, {'constant' if constant else 'NOT CONSTANT'}; the least is 2", "<= 4",
            added <= 4 and constant)


def bench_scale(_):
    def boot(cpus, memory):
        return boot_reference("intel-v4", "", "-m", memory, cpus=cpus, timeout=3600)

    few_time, few = cpu_seconds_of(lambda: boot(4, 64))
    many_time, many = cpu_seconds_of(lambda: boot(MANY_CPUS, 256))
    row("4 CPUs in 64 MiB", str(few.verdict), "a pass", str(few.verdict).endswith("PASS"))
    ratio = (many_time / MANY_CPUS) / (few_time / 4)
    row(f"host time for each CPU, {MANY_CPUS} beside 4",
        f"{ratio:.2f}: {many_time / MANY_CPUS:.2f} s beside {few_time / 4:.2f} s; {many.verdict}",
        "flat (< 1.5)", ratio < 1.5)
    growth = len(many.text) / len(few.text)
    row(f"a passing report, {MANY_CPUS} CPUs beside 4", f"{growth:.3f}: {len(many.text)} bytes",
        "flat (< 1.05)", growth < 1.05)
    arm = boot_arm("", "-m", 64, cpus=4)
    row("4 arm64 CPUs in 64 MiB", f"CPUs {arm.comments('cpus')[0]}; {arm.verdict}",
        "a verdict", arm.verdict in ("PASS", "FAIL"))
    used = [number(report, r"# memory: (\d+) KiB") for report in (few, many)]
    each = (used[1] - used[0]) / (MANY_CPUS - 4)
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
    for name in ("x86_64.elf", "x86_64.bzImage", "x86_64.efi", "aarch64.img", "aarch64.efi",
                 "riscv64.img", "riscv64.efi"):
        size = (BUILD / f"pmutest-{name}").stat().st_size / 1024
        row(f"pmutest-{name}", f"{size:.0f} KiB", "< 1 MiB", size < 1024)


def bench_build(arguments):
    with tempfile.TemporaryDirectory() as folder:
        tree = shutil.copytree(ROOT, Path(folder) / "tree",
                               ignore=shutil.ignore_patterns("build", ".git"))
        for downloaded in BUILD.glob("*-packages"):
            shutil.copytree(downloaded, tree / "build" / downloaded.name, symlinks=True)
        environment = {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin"}

        def make(*goals):
            subprocess.run(["make", "-j2", *goals], cwd=tree, env=environment, check=True,
                           capture_output=True)

        def edit():
            (tree / "tests/portable/count/basic.c").touch()
            make("kernels")

        clean = seconds(make)
        row("make -j2 from clean, less the download", f"{clean:.0f} s", "< 120 s", clean < 120)
        edits, = in_turn(arguments.rounds, edit)
        row("the kernels after one edit", f"{spread(edits)} s", "< 3 s",
            statistics.median(edits) < 3)


PARTS = {name.removeprefix("bench_"): part for name, part in {**vars(peers), **globals()}.items()
         if name.startswith("bench_")}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, help="a built kvm-unit-tests folder for arm64")
    parser.add_argument("--peer-x86", type=Path, help="the same for x86-64")
    parser.add_argument("--baseline", type=Path, required=True, help="an earlier release, built")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    given = parser.parse_args()
    for tree, test in (given.peer, "arm/pmu.flat"), (given.peer_x86, "x86/pmu.flat"):
        if tree and not (tree / test).exists():
            parser.error(f"{tree} holds no {test}")
    print("Times are the median, with the least and the greatest.")
    for chosen in given.only:
        PARTS[chosen](given)
