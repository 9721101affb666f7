"""A KVM guest is kept on one kind of core, on made-up /sys trees."""
import os

import pytest

import host.logs  # noqa: F401 (it puts the package on the path)
from pmutest_host import cli
from pmutest_host.commands import run
from pmutest_host.vm import cores
from pmutest_host.vm.host import Host

BIG_LITTLE = {"armv8_cortex_a53": "0-3", "armv8_cortex_a72": "4-5"}
ALL = set(range(8))


def host_with(folder, pmus, big=(), arch="aarch64"):
    files = {f"sys/bus/event_source/devices/{pmu}/cpus": cpus for pmu, cpus in pmus.items()}
    files |= {f"sys/devices/system/cpu/cpu{cpu}/cpu_capacity": "1024" for cpu in big}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")
    return Host(str(folder), arch)


@pytest.mark.parametrize("pmus, big, allowed, chosen", [
    (BIG_LITTLE, [4, 5], ALL, ("armv8_cortex_a72", {4, 5})),
    (BIG_LITTLE, [], ALL, ("armv8_cortex_a53", {0, 1, 2, 3})),
    (BIG_LITTLE, [4, 5], {1, 2}, ("armv8_cortex_a53", {1, 2})),
    ({"cpu_core": "0,2", "cpu_atom": "1,3-7"}, [], ALL, ("cpu_core", {0, 2})),
    ({"armv8_pmuv3_0": "0-7", "arm_dsu_0": "0"}, [], ALL, None),
    ({"cpu_core": "0-7", "cpu_atom": ""}, [], ALL, None),
    ({}, [], ALL, None),
])
def test_the_fastest_allowed_kind_is_chosen(tmp_path, pmus, big, allowed, chosen):
    assert cores.choose(host_with(tmp_path, pmus, big), allowed) == chosen


@pytest.mark.parametrize("accel", ["kvm", "tcg"])
def test_run_confines_a_kvm_guest_and_says_so(tmp_path, monkeypatch, capfd, accel):
    allowed = os.sched_getaffinity(0)
    big = max(allowed)
    machine = host_with(tmp_path, {"armv8_big": str(big), "armv8_little": f"{big + 1}"}, [big])
    qemu = tmp_path / "qemu-system-aarch64"
    qemu.write_text(f"#!/bin/sh\ngrep Cpus_allowed_list /proc/self/status >{tmp_path}/seen\n")
    qemu.chmod(0o755)
    monkeypatch.setattr(run, "Host", lambda: machine)
    try:
        cli.main(["run", "--accel", accel, "--qemu", str(qemu), "--kernel", str(qemu)])
    finally:
        os.sched_setaffinity(0, allowed)
    said = f"kept on those of armv8_big (CPUs {big})" in capfd.readouterr().err
    confined = (tmp_path / "seen").read_text().split()[1] == str(big)
    assert (said, confined) == (accel == "kvm", accel == "kvm" or len(allowed) == 1)
