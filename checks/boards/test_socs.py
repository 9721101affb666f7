"""The SoCs that QEMU emulates, each under a small tree of our own that has no PMU node."""
import string
import subprocess
import time
from pathlib import Path

import pytest

from boot.media import Machine
from harness import ARM_KERNEL, BUILD, ICOUNT, QUIET, emulator


def node(compatible, *reg):
    return f'compatible = "{compatible}"; reg = <{" ".join(map(hex, reg))}>'


SOCS = {
    "raspi4b": dict(memory=0, uart=node("brcm,bcm2835-aux-uart", 0xfe215040, 0x40),
                    gic=node("arm,gic-400", 0xff841000, 0x1000, 0xff842000, 0x2000),
                    watchdog=node("brcm,bcm2835-pm-wdt", 0xfe100000, 0x114)),
    "xlnx-zcu102": dict(memory=0, uart=node("cdns,uart-r1p12", 0xff000000, 0x1000),
                        gic=node("arm,gic-400", 0xf9010000, 0x10000, 0xf9020000, 0x20000),
                        watchdog='compatible = "maker,pmic-wdt"'),
    "imx8mp-evk": dict(memory=0x40000000, uart=node("fsl,imx6q-uart", 0x30860000, 0x10000),
                       gic=node("arm,gic-v3", 0x38800000, 0x10000, 0x38880000, 0xc0000),
                       watchdog=node("fsl,imx21-wdt", 0x30280000, 0x10000)),
}
START_IMX_WATCHDOG = ["-kernel", BUILD / "checks" / "board-imx_watchdog.bin",
                      "-device", f"loader,file={ARM_KERNEL},addr=0x41000000,force-raw=on"]


def start(folder, soc, options, *extra):
    source = string.Template(Path(__file__).with_name("soc.dts").read_text())
    subprocess.run(["dtc", "-q", "-o", folder / "soc.dtb"], check=True, text=True,
                   input=source.safe_substitute(SOCS[soc]))
    # The Pi's mini UART is QEMU's second serial port.
    first = ["-serial", "null"] if soc == "raspi4b" else []
    return Machine(emulator("get-qemu", "10.0"), *first, *QUIET, *ICOUNT, "-M", soc, "-m", "2G",
                   *(extra or ["-kernel", ARM_KERNEL]), "-dtb", folder / "soc.dtb",
                   "-append", options)


@pytest.mark.parametrize("soc, console, note", [
    ("raspi4b", "ttyS1@0xfe215040", None),
    ("xlnx-zcu102", "ttyPS1@0xff000000", "maker,pmic-wdt is left alone"),
    ("imx8mp-evk", "ttymxc1@0x30860000", None),
])
def test_the_report_comes_on_the_socs_own_uart(tmp_path, soc, console, note):
    with start(tmp_path, soc, "run=armv8.count.alive,armv8.line.interrupt") as machine:
        report = machine.report().expect("PASS")
    assert report.comments("console") == [console]
    # QEMU does not connect the ZynqMP's PMU to its GIC.
    assert "armv8.line.interrupt" in (report.skipped if soc == "xlnx-zcu102" else report.passed)
    notes = [text for text in report.comments("note") if "watchdog" in text]
    assert [note in text for text in notes] == ([True] if note else [])


def test_a_watchdog_that_cannot_stop_is_fed(tmp_path):
    """An idle guest's time jumps to its next timer, so a second here is many periods there."""
    options = "run=kernel.topology.*"
    with start(tmp_path, "imx8mp-evk", f"{options} board_watchdog=leave",
               *START_IMX_WATCHDOG) as machine:
        assert "left alone" in machine.last_report().text
    with start(tmp_path, "imx8mp-evk", options, *START_IMX_WATCHDOG) as machine:
        assert "so it is fed" in machine.report().text
        time.sleep(1)
        assert machine.process.poll() is None
