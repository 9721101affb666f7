"""The image that users write, booted as a USB disk, and the CD."""
import os
import re
import struct

import pytest

from boot.media import FIRMWARE, SHORT, WITH_OVMF, Machine, Stick
from harness import BUILD, reference_command

QUICK = f"{SHORT}\r\nexit=poweroff\r\n"


def test_layout_suits_every_desktop(tmp_path):
    stick = Stick(tmp_path)
    with open(stick.path, "rb") as image:
        sector = image.read(512)
    active, kind, first, count = struct.unpack_from("<B3xB3xII", sector, 446)
    assert (active, kind, first) == (0x80, 0x0c, 2048)
    assert (first + count) * 512 == stick.path.stat().st_size
    assert sector[462:] == bytes(48) + b"\x55\xaa"
    stick.check_file_system()


@pytest.mark.parametrize("firmware", FIRMWARE)
def test_starts_by_itself_and_saves(tmp_path, firmware):
    stick = Stick(tmp_path)
    # As Notepad's "Save as" leaves it, with "Unicode" chosen.
    edited = stick.read("pmutest.cfg").decode().replace("#exit = poweroff", " Exit = PowerOff")
    stick.write("PMUTEST.CFG.txt", (edited + "\r\nRUN = kernel.* , soft.events.*").encode("utf-16"))
    (tmp_path / "other").mkdir()
    other = Stick(tmp_path / "other")
    untouched = other.path.stat().st_mtime_ns
    with Machine(*FIRMWARE[firmware], "-smp", 4, *stick.plugged(),
                 "-drive", f"if=virtio,format=raw,file={other.path}") as machine:
        report = machine.last_report().expect("MODEL-PASS")
    assert report.comments("cpus") == ["0-3"]
    assert report.passed
    assert other.path.stat().st_mtime_ns == untouched
    if firmware != "seabios":
        (name, saved), = stick.reports().items()
        assert re.fullmatch(r"reports/QEMU-[\w-]+-\d{8}-\d{6}\.txt", name)
        assert saved == report.text
        stick.check_file_system()


@pytest.mark.parametrize("firmware", [[], WITH_OVMF], ids=["seabios", "ovmf"])
def test_an_emulated_pmu_passes_through_the_unchanged_stick(tmp_path, firmware):
    stick = Stick(tmp_path)
    with Machine(*reference_command("intel-v4"), "-M", "q35", "-smp", 2, *firmware,
                 *stick.plugged()) as machine:
        machine.choose("t").report().expect("PASS")


@pytest.mark.parametrize("firmware, hotkey, loader, option", [
    ("seabios", "1", "multiboot", "cpus=0"),
    ("seabios", "m", "multiboot", "pmu=model"),
    ("seabios", "s", "multiboot", "soak=8h"),
    ("seabios", "f", "multiboot2", ""),
    ("ovmf", "f", "multiboot2", ""),
    ("aavmf", "1", "UEFI", "cpus=0"),
])
def test_menu_entry(tmp_path, firmware, hotkey, loader, option):
    stick = Stick(tmp_path, QUICK)
    with Machine(*FIRMWARE[firmware], "-smp", 2, *stick.plugged()) as machine:
        header = machine.choose(hotkey).until(rb"# run: |Bail out.*\n").replace("\r", "")
    assert "Bail out" not in header
    assert f"# loader: {loader}\n" in header
    assert "# machine: QEMU" in header
    assert f"# options: {SHORT} exit=poweroff {option}".strip() + "\n" in header
    assert f"# cpus: {'0' if option == 'cpus=0' else '0-1'}\n" in header


def test_a_dead_machine_leaves_evidence_and_spares_earlier_reports(tmp_path):
    stick = Stick(tmp_path, f"{SHORT} repeat=1000000")
    # Every name that the first five minutes can give is taken.
    earlier = {f"reports/QEMU-Standard-PC-Q35-ICH9-2009-20300102-03{n // 60:02}{n % 60:02}.txt":
               "old" for n in range(300)}
    (tmp_path / "reports").mkdir()
    for name, text in earlier.items():
        (tmp_path / name).write_text(text)
    stick.mtools("mcopy", "-s", tmp_path / "reports", "::")
    stick.write("EFI/BOOT/BOOTX64.EFI", stick.read("boot/pmutest-x86_64.efi"))
    with Machine(*FIRMWARE["ovmf"], "-rtc", "base=2030-01-02T03:00:00",
                 *stick.plugged()) as machine:
        seen = machine.until(rb"\nok 2 - \S+").replace("\r", "")
    reports = stick.reports()
    (name,) = reports.keys() - earlier.keys()
    saved = reports.pop(name)
    assert name.endswith("-2.txt")
    assert reports == earlier
    assert saved.startswith(seen[seen.index("TAP version 13"):seen.rindex("\nok 2")])


@pytest.mark.parametrize("problem", ["full", "read-only"])
def test_a_stick_that_takes_no_report_gets_a_message(tmp_path, problem):
    stick = Stick(tmp_path, QUICK)
    if problem == "full":
        free = re.search(rb"([\d ]+) bytes free", stick.mtools("mdir", "::"))[1]
        stick.write("filler", bytes(int(free.replace(b" ", b"")) - 2048))
    with Machine(*FIRMWARE["ovmf"],
                 *stick.plugged(",readonly=on" if problem == "read-only" else "")) as machine:
        report = machine.choose("t").last_report().expect("MODEL-PASS")
    assert f"the boot medium is {problem}" in report.text


@pytest.mark.parametrize("firmware", FIRMWARE)
def test_cd(firmware):
    with Machine(*FIRMWARE[firmware], "-device", "virtio-scsi-pci",
                 "-device", "scsi-cd,drive=cd,bootindex=0",
                 "-drive", f"if=none,id=cd,media=cdrom,file={BUILD}/pmutest.iso") as machine:
        header = machine.choose("m").until(rb"\nok 1 ")
    assert "# options: pmu=model" in header


@pytest.mark.parametrize("firmware", FIRMWARE)
def test_cd_image_written_to_a_disk(tmp_path, firmware):
    disk = Stick(tmp_path, image=BUILD / "pmutest.iso")
    # An ISO cannot be edited, so the menu's own entry is changed in place.
    image = disk.path.read_bytes()
    disk.path.write_bytes(image.replace(b"start pmu=model", b"start run=soft*"))
    os.truncate(disk.path, 64 << 20)
    with Machine(*FIRMWARE[firmware], *disk.plugged()) as machine:
        assert machine.choose("m").report().expect("MODEL-PASS").passed
