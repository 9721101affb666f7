"""Firmware, sticks and a machine that can be talked to, for the boot checks."""
import os
import re
import select
import subprocess
import tempfile
import time
from pathlib import Path

from harness import BUILD, QUIET, Report

OVMF = Path("/usr/share/OVMF")
AAVMF = Path("/usr/share/AAVMF")
# A short run that uses every CPU and needs no PMU.
SHORT = "run=kernel.*,soft.events.*"
MENU = rb"Models only"
VERDICT = rb"# result: [A-Z-]+\r?\n"
PATIENCE = 240


def flash(code, variables):
    return ["-drive", f"if=pflash,format=raw,readonly=on,file={code}",
            "-drive", f"if=pflash,format=raw,snapshot=on,file={variables}",
            "-boot", "menu=on,splash-time=0"]


PC = ["qemu-system-x86_64", *QUIET, "-M", "q35", "-accel", "tcg", "-cpu", "max", "-m", "256"]
WITH_OVMF = flash(OVMF / "OVMF_CODE_4M.fd", OVMF / "OVMF_VARS_4M.fd")
FIRMWARE = {
    "seabios": PC,
    "ovmf": PC + WITH_OVMF,
    "aavmf": ["qemu-system-aarch64", *QUIET, "-M", "virt", "-cpu", "cortex-a57", "-m", "256",
              *flash(AAVMF / "AAVMF_CODE.fd", AAVMF / "AAVMF_VARS.fd")],
}
APPLICATION = {"ovmf": BUILD / "pmutest-x86_64.efi", "aavmf": BUILD / "pmutest-aarch64.efi"}


class Machine:
    """A running QEMU with its serial port on pipes."""

    def __init__(self, *command, pass_fds=()):
        self.process = subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, bufsize=0, pass_fds=pass_fds)
        self.unread = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def until(self, pattern):
        """The output up to the end of the next match."""
        deadline = time.monotonic() + PATIENCE
        while not (match := re.search(pattern, self.unread)):
            ready = select.select([self.process.stdout], [], [],
                                  max(deadline - time.monotonic(), 0))[0]
            more = os.read(self.process.stdout.fileno(), 65536) if ready else b""
            assert more, f"no {pattern} in:\n{self.unread[-3000:].decode(errors='replace')}"
            self.unread += more
        seen, self.unread = self.unread[:match.end()], self.unread[match.end():]
        return seen.decode(errors="replace")

    def choose(self, hotkey):
        """Picks an entry of GRUB's menu."""
        self.until(MENU)
        return self.type(hotkey)

    def type(self, text):
        self.process.stdin.write(text.encode())
        return self

    def expect_stop(self):
        assert self.process.wait(PATIENCE) == 0

    def report(self):
        return Report(self.until(VERDICT))

    def last_report(self):
        """For exit=poweroff and exit=reboot: the machine must then stop by itself."""
        report = self.report()
        self.expect_stop()
        return report


class Stick:
    """A copy of the image that users write, changed only as they would change it."""

    def __init__(self, folder, options=None, image=BUILD / "pmutest-usb.img"):
        self.path = folder / "stick.img"
        subprocess.run(["cp", "--sparse=always", image, self.path], check=True)
        if options is not None:
            self.write("pmutest.cfg", self.read("pmutest.cfg") + options.encode())

    def mtools(self, tool, *arguments, data=None):
        return subprocess.run([tool, "-i", f"{self.path}@@1M", *arguments], input=data,
                              check=True, stdout=subprocess.PIPE).stdout

    def read(self, name):
        return self.mtools("mtype", f"::{name}")

    def write(self, name, data):
        self.mtools("mcopy", "-o", "-", f"::{name}", data=data)

    def reports(self):
        copy = Path(tempfile.mkdtemp(dir=self.path.parent))
        self.mtools("mcopy", "-s", "::reports", copy)
        return {f"reports/{file.name}": file.read_bytes().decode()
                for file in (copy / "reports").iterdir()}

    def plugged(self, flags=""):
        return ["-device", "qemu-xhci", "-device", "usb-storage,drive=stick,bootindex=0",
                "-drive", f"if=none,id=stick,format=raw,file={self.path}{flags}"]

    def check_file_system(self):
        partition = self.path.with_suffix(".fat")
        subprocess.run(["dd", f"if={self.path}", f"of={partition}", "bs=1M", "skip=1",
                        "conv=sparse", "status=none"], check=True)
        subprocess.run(["/sbin/fsck.fat", "-n", partition], check=True)
