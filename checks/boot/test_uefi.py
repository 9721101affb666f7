"""The UEFI applications, started without GRUB."""
import struct

import pytest

from boot.media import APPLICATION, FIRMWARE, SHORT, Machine, Stick

WRITABLE, EXECUTABLE, NX_COMPATIBLE = 1 << 31, 1 << 29, 0x100


@pytest.mark.parametrize("firmware", APPLICATION)
def test_sections_suit_strict_firmware_and_shim(firmware):
    image = APPLICATION[firmware].read_bytes()
    header, = struct.unpack_from("<I", image, 0x3c)
    count, optional_size = struct.unpack_from("<H12xH", image, header + 6)
    image_size, end, flags = struct.unpack_from("<II6xH", image, header + 24 + 56)
    assert flags & NX_COMPATIBLE
    contents = {}
    for n in range(count):
        name, size, address, stored, offset, flags = struct.unpack_from(
            "<8sIIII12xI", image, header + 24 + optional_size + 40 * n)
        assert not (flags & WRITABLE and flags & EXECUTABLE)
        assert offset == end and address % 4096 == 0 and address + size <= image_size
        contents[name.rstrip(b"\0")] = image[offset:offset + size]
        end += stored
    assert end == len(image)
    sbat = [line.split(",") for line in contents[b".sbat"].decode().splitlines()]
    assert [row[:2] for row in sbat] == [["sbat", "1"], ["pmutest", "1"]]
    assert all(len(row) == 6 and all(row) for row in sbat)


@pytest.mark.parametrize("firmware", APPLICATION)
def test_the_firmware_works_after_a_return(tmp_path, firmware):
    """Its shell waits on its timer, runs the application again, and writes to the stick."""
    stick = Stick(tmp_path)
    stick.mtools("mdeltree", "::EFI")
    run = f"boot\\{APPLICATION[firmware].name} exit=return"
    stick.write("startup.nsh", "\r\n".join([
        "fs0:", f"{run} {SHORT}", "echo %lasterror% >a first", "stall 100000",
        f"{run} {SHORT} seed=2", "reset -s", ""]).encode())
    with Machine(*FIRMWARE[firmware], "-smp", 3, *stick.plugged()) as machine:
        machine.until(rb"startup.nsh")
        machine.process.stdin.write(b"\r")
        reports = [machine.report(), machine.last_report()]
    for report in reports:
        assert report.expect("MODEL-PASS").comments("cpus") == ["0-2"]
    assert sorted(stick.reports().values()) == sorted(report.text for report in reports)
    assert stick.read("first").strip() == b"0x0"


@pytest.mark.parametrize("firmware, hardware", [
    ("ovmf", ["-m", "5G"]),
    ("aavmf", ["-M", "acpi=off"]),
    ("aavmf", ["-M", "virtualization=on,gic-version=3", "-m", "5G"]),
], ids=["x86-high-memory", "arm-device-tree", "arm-acpi-el2"])
def test_load_options(firmware, hardware):
    with Machine(*FIRMWARE[firmware], *hardware, "-smp", 2, "-kernel", APPLICATION[firmware],
                 "-append", f"{SHORT} exit=reboot") as machine:
        report = machine.last_report().expect("MODEL-PASS")
    assert report.comments("cpus") == ["0-1"]
