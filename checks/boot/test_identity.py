"""The date, and the lines that tell one machine from another."""
import pytest

from boot.board import Board
from harness import boot_x86

UUID = "00112233-4455-6677-8899-aabbccddeeff"
CLOCK = ["-rtc", "base=2032-02-29T23:50:00"]
RUN = "run=kernel.topology.started"


def boot_pc(options, entry_point="64"):
    return boot_x86(f"{RUN} {options}", *CLOCK, "-uuid", UUID,
                    "-M", f"q35,smbios-entry-point-type={entry_point}",
                    "-smbios", "type=0,version=F 7", "-smbios",
                    "type=1,manufacturer=Acme,product=R1\n# result: PASS,serial= 7Q2\x1b ")


@pytest.mark.parametrize("entry_point", ["32", "64"])
def test_smbios_and_the_pcs_clock(entry_point):
    report = boot_pc("", entry_point).expect("MODEL-PASS")
    assert report.comments("date")[0].startswith("2032-02-29T23:5")
    assert report.comments("identity") == ["maker: Acme", "product: R1?? result: PASS",
                                           "serial: 7Q2?", f"uuid: {UUID}", "firmware: F 7"]


def test_anonymous_leaves_out_the_serial_number_and_uuid():
    report = boot_pc("anonymous").expect("MODEL-PASS")
    assert "maker: Acme" in report.comments("identity")
    assert "7Q2" not in report.text and UUID not in report.text


def test_a_device_tree_and_its_clock(tmp_path):
    board = Board(tmp_path)
    board.set("/", "compatible", "acme,board-b", "acme,soc")
    board.set("/", "model", "Board B")
    board.set("/", "serial-number", "0000a1")
    board.set("/chosen", "u-boot,version", "2024.01")
    report = board.boot(RUN, *CLOCK).expect("MODEL-PASS")
    assert report.comments("date")[0].startswith("2032-02-29T23:5")
    assert report.comments("identity") == ["maker: acme", "product: Board B", "serial: 0000a1",
                                           "firmware: U-Boot 2024.01"]
