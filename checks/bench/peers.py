"""The rows that compare pmutest with kvm-unit-tests, Linux's perf and an earlier release."""
import os
import re
import subprocess
import tempfile
import time

import harness
from harness import BUILD, ICOUNT, MACHINES, QUIET, ROOT, boot_arm, boot_reference
from timing import finished, in_turn, number, ratio_row, row


def bench_arm_peer(arguments):
    if not arguments.peer:
        return
    # Its own default CPU, GIC and options; only the clock is set as ours is.
    with tempfile.NamedTemporaryFile("w", suffix="-qemu", delete=False) as wrapper:
        wrapper.write(f'#!/bin/sh\nexec qemu-system-aarch64 -nic none {" ".join(ICOUNT)} "$@"\n')
    os.chmod(wrapper.name, 0o700)
    times = in_turn(arguments.rounds, lambda: finished(boot_arm()), lambda: subprocess.run(
        ["./run_tests.sh", "-g", "pmu"], cwd=arguments.peer, capture_output=True,
        stdin=subprocess.DEVNULL, env={**os.environ, "QEMU": wrapper.name, "ACCEL": "tcg"}))
    os.unlink(wrapper.name)
    ratio_row("arm64, beside kvm-unit-tests", *times, 15)


def bench_x86_peer(arguments):
    def peer(profile):
        output = harness.boot([*harness.reference_command(profile), "-device", "pc-testdev",
                               "-device", "isa-debug-exit,iobase=0xf4,iosize=4", "-kernel",
                               arguments.peer_x86 / "x86/pmu.flat"]).text
        assert "SUMMARY" in output, output

    for profile, one_in in (("amd-v2", 10), ("intel-v5", 25)) if arguments.peer_x86 else ():
        times = in_turn(arguments.rounds, lambda: boot_reference(profile).expect("PASS"),
                        lambda: peer(profile))
        ratio_row(f"{profile}, beside kvm-unit-tests", *times, one_in)


def bench_sample(_):
    # Under -icount shift=0, a nanosecond is an instruction.
    for gic in (2, 3):
        machine = f"virt,gic-version={gic}"
        linux = number(harness.boot([ROOT / "checks/bench/boot-linux", BUILD / "bench/linux_sample",
                                     *QUIET, *ICOUNT, "-M", machine, "-cpu", "max,pauth=off"]),
                       r"one sample: (\d+) ns")
        report = boot_arm("run=armv8.sample.prompt,armv8.measure.sample_cost", machine=machine)
        for counted, title in (("user code", "one sample"),
                               ("both levels", "one sample, counting the kernel too")):
            cost = number(report, rf"{title}: (?:\d+ to )?(\d+) ns")
            row(f"one sample of {counted}, arm64, GICv{gic}",
                f"{cost / linux:.2f}: {cost} instructions beside Linux's {linux}", "<= 1/3",
                3 * cost <= linux)


def guest_run(machine, image):
    """The seconds from a KVM guest's first line to its verdict, and its exits."""
    seen, command = {}, [MACHINES / machine, "-e", image, "exit=poweroff"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, errors="replace") as child:
        for line in child.stdout:
            if match := re.match(r"(TAP version|# result:|# host: exits) (\w+)", line):
                seen[match[1]] = time.monotonic(), match[2]
    return seen["# result:"][0] - seen["TAP version"][0], int(seen["# host: exits"][1])


def bench_kvm(arguments):
    """One round, since each takes a minute."""
    for machine, image in ("kvm-amd", "pmutest-x86_64.elf"), ("kvm-arm64", "pmutest-aarch64.img"):
        (took, exits), (took_before, exits_before) = (
            guest_run(machine, tree / "build" / image) for tree in (ROOT, arguments.baseline))
        name = arguments.baseline.name
        ratio_row(f"a run under {machine}, beside {name}'s", [took], [took_before], 2)
        row("its exits", f"{exits / exits_before:.2f}: {exits} beside {exits_before}", "<= 1/2",
            2 * exits <= exits_before)
