"""PCs as awkward as real ones, booted by multiboot."""
import struct

import pytest

from boot.media import PC, SHORT, Machine
from harness import BUILD, X86_KERNEL, emulator

FLAT_IMAGE = BUILD / "x86_64" / "kernel.bin"
FIVE_LEVELS = bytes.fromhex("0f20e1" "0fbae90c" "0f22e1")  # CR4 |= LA57, by way of ECX


def run(*hardware, options="", kernel=X86_KERNEL, qemu=PC[0]):
    with Machine(qemu, *PC[1:], *hardware, "-kernel", kernel,
                 "-append", f"{SHORT} exit=reboot {options}") as machine:
        return machine.last_report()


def qemu_with_x2apic():
    return emulator("get-qemu", "10.0", "x86_64")


def test_five_level_paging_left_on(tmp_path):
    """The loader's last act is played by a few instructions put over the multiboot2 header."""
    image = bytearray(X86_KERNEL.read_bytes())
    header = image.index(struct.pack("<I", 0x1badb002))
    loaded_at, entry = struct.unpack_from("<I12xI", image, header + 12)
    code = FIVE_LEVELS + struct.pack("<BI2s", 0xb9, entry, b"\xff\xe1")  # jump by way of ECX
    image[header + 28:header + 32 + len(code)] = struct.pack("<I", loaded_at + 32) + code
    (tmp_path / "kernel").write_bytes(image)
    report = run("-smp", 2, kernel=tmp_path / "kernel").expect("MODEL-PASS")
    assert "5-level paging" in report.comments("mode")[0]
    assert report.comments("cpus") == ["0-1"]


def test_x2apic_already_on_with_an_id_over_255():
    report = run("-smp", "2,sockets=3,cores=128,maxcpus=384", "-device",
                 "max-x86_64-cpu,socket-id=2,core-id=5,thread-id=0", qemu=qemu_with_x2apic())
    assert report.expect("MODEL-PASS").comments("cpus") == ["0-1,261"]
    assert "x2APIC" in report.comments("mode")[0]


def test_x2apic_on_request():
    report = run("-smp", 2, options="x2apic", qemu=qemu_with_x2apic()).expect("MODEL-PASS")
    assert "x2APIC" in report.comments("mode")[0]
    refused = run("-cpu", "max,x2apic=off", options="x2apic").expect("ERROR")
    assert "no x2APIC" in refused.text


@pytest.mark.parametrize("cpu", ["qemu64", "max"], ids=["2MiB-pages", "1GiB-pages"])
def test_a_cpu_whose_memory_is_all_above_4_gib(cpu):
    nodes = [word for node, size in enumerate(["2G", "3G"]) for word in (
        "-object", f"memory-backend-ram,id=m{node},size={size},reserve=off",
        "-numa", f"node,memdev=m{node},cpus={node}")]
    report = run("-cpu", cpu, "-m", "5G", "-smp", "2,sockets=2", *nodes).expect("MODEL-PASS")
    assert "kernel.topology.local_memory" in report.passed


@pytest.mark.parametrize("board, clock, cpus", [
    ("pit=off,pic=off,hpet=off", "PM timer", "0-1"),
    ("acpi=off", "PIT", "0-1"),
    ("acpi=off,pit=off", "a guess", "0-1"),
])
def test_missing_legacy_devices(board, clock, cpus):
    old_chipset = ["-M", "pc"] if "acpi=off" in board else []
    # Without ACPI, SeaBIOS lists only the first CPU of each package.
    report = run(*old_chipset, "-M", board, "-smp", "2,sockets=2").expect("MODEL-PASS")
    assert report.comments("mode")[0].endswith(clock)
    assert report.comments("cpus") == [cpus]


def test_the_hpet_stands_in_for_a_missing_pm_timer(tmp_path):
    """The FADT, which names the PM timer, is hidden from a copy of the kernel."""
    kernel = tmp_path / "kernel"
    kernel.write_bytes(FLAT_IMAGE.read_bytes().replace(b"FACP\0", b"NONE\0"))
    assert run(kernel=kernel).expect("MODEL-PASS").comments("mode")[0].endswith("HPET")


def test_a_cpu_that_never_answers_is_named(tmp_path):
    """QEMU's MADT cannot be replaced, so a copy of the kernel looks for ours by another name."""
    kernel = tmp_path / "kernel"
    kernel.write_bytes(FLAT_IMAGE.read_bytes().replace(b"APIC\0", b"OURS\0"))
    local_apics = b"".join(struct.pack("<BBBBI", 0, 8, n, n, 1) for n in (0, 9))
    (tmp_path / "madt").write_bytes(struct.pack("<II", 0xfee00000, 1) + local_apics)
    report = run("-cpu", "max,hypervisor=off", "-acpitable", f"sig=OURS,data={tmp_path}/madt",
                 kernel=kernel)
    assert "did not answer" in report.expect("FAIL").text


def test_a_32_bit_cpu_is_told_so():
    with Machine(*PC, "-cpu", "qemu32", "-kernel", X86_KERNEL) as machine:
        assert "needs a 64-bit CPU" in machine.until(rb"# result: ERROR")


def test_a_mistake_in_the_options_file_names_its_line(tmp_path):
    (tmp_path / "options").write_bytes(b"# fine\r\n\r\nrepeat = twice\r\n")
    report = run("-initrd", tmp_path / "options").expect("ERROR")
    assert "pmutest.cfg line 3: repeat=twice" in report.text
