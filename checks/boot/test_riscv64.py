"""Each way into the riscv64 kernel, and its consoles."""
import re
from pathlib import Path

import pytest

from boot.media import SHORT, Machine, Stick, flash
from harness import QUIET, RISCV_KERNEL, boot, boot_riscv, emulator

# The tests that show QEMU's faults behind the driver's workarounds always run.
KNOWN = "xfail=riscv.counters.same_event,riscv.lcofi.enable"
OPTIONS = f"{SHORT},riscv.count.alive {KNOWN}"
VIRT = [*QUIET, "-M", "virt", "-cpu", "rv64,sscofpmf=true", "-smp", "2", "-m", "256"]


def firmware(name):
    return Path(emulator("riscv-firmware")) / name


def edk2():
    return [emulator("get-qemu", "10.0", "riscv64"), *VIRT,
            *flash(firmware("RISCV_VIRT_CODE.fd"), firmware("RISCV_VIRT_VARS.fd"))]


def u_boot():
    return [emulator("get-qemu", "10.0", "riscv64"), *VIRT, "-kernel", firmware("uboot.elf")]


def as_disk(stick):
    return ["-device", "virtio-blk-device,drive=stick",
            "-drive", f"if=none,id=stick,format=raw,file={stick.path}"]


def expect_both_harts(report, loader):
    report.expect("PASS")
    assert (report.comments("loader"), report.comments("cpus")) == ([loader], ["0-1"])
    assert "riscv.count.alive" in report.passed
    assert "sscofpmf=1" in report.comments("pmu")[0]


def test_qemu_loads_the_image():
    report = boot_riscv(OPTIONS, cpus=2)
    expect_both_harts(report, "Linux image")
    assert report.comments("mode")[0].startswith("S-mode, SBI ")
    assert report.comments("cpu")[0].split()[::2] == ["mvendorid", "marchid", "mimpid"]


def test_each_hart_starts_at_the_address_of_the_boot(tmp_path):
    """OpenSBI before 1.3 now and then sends a hart there, whatever address it was given."""
    log = tmp_path / "entries"
    report = boot_riscv(OPTIONS, "-d", "cpu", "-dfilter", "0x80200000+2", "-D", log, cpus=3)
    assert report.expect("PASS").comments("cpus") == ["0-2"]
    assert {int(hart, 16) for hart in re.findall(r"mhartid +(\w+)", log.read_text())} == {0, 1, 2}


def test_a_hart_without_sscofpmf_counts_and_says_that_it_cannot_sample():
    report = boot_riscv(f"run=riscv.count.alive,riscv.sample.interrupt {KNOWN}", cpu="rv64")
    report.expect("PASS")
    assert "riscv.count.alive" in report.passed and "riscv.sample.interrupt" in report.skipped
    assert "counts but cannot sample" in report.text


def test_a_board_with_another_uart_and_a_hart_without_s_mode():
    report = boot(["qemu-system-riscv64", *QUIET, "-M", "sifive_u", "-smp", "3",
                   "-kernel", RISCV_KERNEL, "-append", f"exit=reboot {SHORT}"], timeout=60)
    assert report.comments("console") == ["hvc0@0"]
    assert report.passed >= {"kernel.topology.started", "soft.events.ipis"} and not report.failed
    assert report.comments("cpus") == ["0,2"]


def test_u_boot_loads_the_image(tmp_path):
    stick = Stick(tmp_path)
    stick.write("image", RISCV_KERNEL.read_bytes())
    with Machine(*u_boot(), *as_disk(stick)) as machine:
        machine.until(rb"stop autoboot")
        for line in ("", f"setenv bootargs exit=poweroff {OPTIONS}",
                     "load virtio 0:1 $kernel_addr_r image"):
            machine.process.stdin.write(f"{line}\n".encode())
            machine.until(rb"=> ")
        machine.process.stdin.write(b"booti $kernel_addr_r - $fdtcontroladdr\n")
        expect_both_harts(machine.last_report(), "Linux image")


@pytest.mark.parametrize("command, console", [(edk2, "hvc0"), (u_boot, "ttyS0")])
def test_the_stick_boots_and_keeps_the_report(tmp_path, command, console):
    """EDK2 gives ACPI tables and leaves paging on; U-Boot gives a device tree."""
    stick = Stick(tmp_path, f"exit=poweroff {OPTIONS}\n")
    with Machine(*command(), *as_disk(stick)) as machine:
        if command is u_boot:
            machine.until(rb"stop autoboot")
            machine.process.stdin.write(b"\nboot\n")
        report = machine.choose("t").last_report()
    expect_both_harts(report, "UEFI")
    assert report.comments("console")[0].startswith(console)
    [saved] = stick.reports().values()
    assert saved.replace("\r", "").strip() == report.text.strip()
    if command is edk2:  # U-Boot does not update FAT's count of free clusters
        stick.check_file_system()


def test_the_application_returns_to_grub_and_runs_again(tmp_path):
    stick = Stick(tmp_path, f"exit=return {OPTIONS}\n")
    with Machine(*edk2(), *as_disk(stick)) as machine:
        expect_both_harts(machine.choose("t").report(), "UEFI")
        expect_both_harts(machine.choose("t").report(), "UEFI")
