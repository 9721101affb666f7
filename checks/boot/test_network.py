"""Network boot by iPXE, in a network that reaches nothing but QEMU's own TFTP."""
import shutil

import pytest

from boot.media import FIRMWARE, SHORT, Machine
from harness import BUILD


@pytest.mark.parametrize("firmware, loader", [("seabios", "multiboot"), ("ovmf", "UEFI")])
def test_ipxe_passes_options(tmp_path, firmware, loader):
    for name in "pmutest.ipxe", "pmutest-x86_64.elf", "pmutest-x86_64.efi":
        shutil.copy(BUILD / name, tmp_path)
    options = f"{SHORT} seed=7 exit=poweroff"
    (tmp_path / "lab.ipxe").write_text(
        f"#!ipxe\nset pmutest-options {options}\nchain pmutest.ipxe\n")
    # Under UEFI the card's ROM holds only a driver, so iPXE is started as an application.
    ipxe = {"seabios": [], "ovmf": ["-kernel", "/usr/lib/ipxe/ipxe.efi",
                                    "-global", "virtio-net-pci.romfile="]}[firmware]
    with Machine(*FIRMWARE[firmware], "-smp", 2, *ipxe,
                 "-netdev", f"user,id=lab,restrict=on,tftp={tmp_path},bootfile=lab.ipxe",
                 "-device", "virtio-net-pci,netdev=lab,bootindex=1") as machine:
        report = machine.last_report().expect("MODEL-PASS")
    assert report.comments("loader") == [loader]
    assert report.comments("options") == [options]
    assert report.comments("cpus") == ["0-1"]
