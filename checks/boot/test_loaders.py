"""The ways in besides multiboot and UEFI: PVH, Linux's boot protocol, kexec, and small VMMs."""
import struct
import subprocess

import pytest

from boot.media import FIRMWARE, PC, SHORT, Machine, Stick
from harness import ARM_KERNEL, BUILD, MACHINES, QUIET, X86_KERNEL, boot

BZIMAGE = BUILD / "pmutest-x86_64.bzImage"
MICROVM = ["qemu-system-x86_64", *QUIET, "-accel", "tcg", "-cpu", "max", "-m", "64"]
BARE = "microvm,acpi=off,pit=off,pic=off,rtc=off"
LINUX_WORDS = "reboot=k 8250.nr_uarts=1 i8042.noaux root=/dev/vda rw"


def kernel_for(loader, folder):
    """QEMU prefers multiboot, so the copy for PVH has that header's magic number spoiled."""
    if loader != "PVH":
        return BZIMAGE if loader == "bzImage" else X86_KERNEL
    image = X86_KERNEL.read_bytes().replace(struct.pack("<I", 0x1badb002), bytes(4), 1)
    (folder / "kernel").write_bytes(image)
    return folder / "kernel"


@pytest.mark.parametrize("board", ["q35", "microvm", BARE])
@pytest.mark.parametrize("loader", ["multiboot", "PVH", "bzImage"])
def test_boots_every_cpu_and_switches_off(tmp_path, loader, board):
    (tmp_path / "options").write_text(SHORT)
    # With ACPI, a reset must not pass for switching off.
    command = [word for word in MICROVM if word != "-no-reboot" or board == BARE]
    with Machine(*command, "-M", board, "-smp", 2, "-kernel", kernel_for(loader, tmp_path),
                 "-initrd", tmp_path / "options",
                 "-append", f"{LINUX_WORDS} exit=poweroff") as machine:
        report = machine.last_report().expect("MODEL-PASS")
    assert report.comments("loader") == [loader]
    assert report.comments("cpus") == ["0-1"]
    assert report.comments("options") == [f"{SHORT} exit=poweroff"]
    assert f"these words are for Linux, and were ignored: {LINUX_WORDS}" in report.comments("note")


def test_a_slip_among_a_loaders_words_is_refused():
    report = boot([*PC, "-kernel", BZIMAGE, "-append", f"{LINUX_WORDS} rnu=x exit=poweroff"])
    assert "Bail out! rnu=x: unknown option" in report.expect("ERROR").text


@pytest.mark.parametrize("firmware, platform, loader", [
    ("seabios", "i386-pc", None), ("ovmf", "x86_64-efi", "EFI/BOOT/BOOTX64.EFI")])
def test_a_boot_menu_takes_the_bzimage_for_linux(tmp_path, firmware, platform, loader):
    """GRUB enters in protected mode. Under UEFI, its zero page is the only way to ACPI."""
    (tmp_path / "menu").write_text(f"linux (hd0,msdos1)/bzImage {SHORT} exit=poweroff\nboot\n")
    subprocess.run(["grub-mkimage", "-O", platform, "-p", "/", "-c", tmp_path / "menu", "-o",
                    tmp_path / "grub", "part_msdos", "fat", "linux", "boot",
                    "efi_gop" if loader else "biosdisk"], check=True)
    stick, grub = Stick(tmp_path), (tmp_path / "grub").read_bytes()
    stick.write("bzImage", BZIMAGE.read_bytes())
    if loader:
        stick.write(loader, grub)
    else:
        with open(stick.path, "r+b") as disk:
            disk.seek(512)
            disk.write(grub)
    with Machine(*FIRMWARE[firmware], "-smp", 2, *stick.plugged()) as machine:
        report = machine.last_report().expect("MODEL-PASS")
    assert (report.comments("loader"), report.comments("cpus")) == (["bzImage"], ["0-1"])
    assert report.comments("machine")[0].startswith("QEMU")


@pytest.mark.parametrize("machine", ["virt", "virt,gic-version=3,virtualization=on"])
def test_arm_entry_in_an_untidy_state(machine):
    report = boot(["qemu-system-aarch64", *QUIET, "-M", machine, "-cpu", "max",
                   "-kernel", BUILD / "checks" / "board-untidy.bin",
                   "-device", f"loader,file={ARM_KERNEL},addr=0x41000000,force-raw=on",
                   "-append", f"{SHORT} exit=poweroff"], timeout=60)
    assert report.expect("MODEL-PASS").passed


@pytest.mark.hypervisor
@pytest.mark.parametrize("arch, flags", [
    ("amd64", []), ("amd64", ["-o", "-m", "amd-core"]), ("amd64", ["-u"]),
    ("arm64", ["-o", "-m", "virt"]), ("arm64", ["-o", "-u"]),
    ("arm64", ["-o", "-m", "virt,gic-version=3,virtualization=on"]),
], ids=lambda value: value if isinstance(value, str) else "".join(value))
def test_kexec(tmp_path, arch, flags):
    (tmp_path / "options").write_text("run=kernel.*,*.count.alive,*.sample.balance")
    report = boot([MACHINES / "kexec", *flags, "-i", tmp_path / "options", arch,
                   BZIMAGE if arch == "amd64" else ARM_KERNEL, "exit=poweroff"], timeout=1200)
    assert report.expect("PASS").comments("cpus") == ["0-1"]
    assert not report.comments("held")
    assert "unknown" not in report.comments("machine")


@pytest.mark.hypervisor
def test_xen_pvh():
    report = boot([MACHINES / "xen-amd", X86_KERNEL, "run=kernel.*,amd.count.alive exit=poweroff"],
                  timeout=1800)
    assert report.expect("PASS").comments("loader") == ["PVH"]
    assert report.comments("console")[0].startswith("hvc0")
