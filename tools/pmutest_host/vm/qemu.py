"""Builds QEMU's command line. It asks for no device beyond the serial port."""
import functools
import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field

from .. import paths
from ..errors import Error, UsageError
from ..options import values_of
from .attachments import Attachment, archive
from .process import Process

KERNELS = {"x86_64": "pmutest-x86_64.elf", "aarch64": "pmutest-aarch64.img",
           "riscv64": "pmutest-riscv64.img"}
PACKAGES = {"x86_64": "qemu-system-x86", "aarch64": "qemu-system-arm",
            "riscv64": "qemu-system-riscv (on Debian 12, qemu-system-misc)"}
UEFI_FIRMWARE = {
    "x86_64": ("/usr/share/ovmf/OVMF.fd", "ovmf"),
    "aarch64": ("/usr/share/qemu-efi-aarch64/QEMU_EFI.fd", "qemu-efi-aarch64"),
    "riscv64": ("/usr/share/qemu-efi-riscv64/RISCV_VIRT_CODE.fd", "qemu-efi-riscv64"),
}
# QEMU 7.2 has no RISC-V CPU named max.
EMULATED_CPUS = {"x86_64": "max", "aarch64": "max", "riscv64": "rv64,sscofpmf=true"}
PROFILER = ["perf", "record", "--no-buildid", "--no-buildid-cache", "--no-bpf-event",
            "--output=/dev/null", "--"]
BASE_MEMORY_MIB = 256
GICV2_CPU_LIMIT = 8
XAPIC_CPU_LIMIT = 255


def arch_in_name(*files: str | None) -> str | None:
    names = " ".join(os.path.basename(file) for file in files if file)
    return next((arch for arch in KERNELS if arch in names), None)


def accel_in(arguments: list[str]) -> str | None:
    """The accelerator that these arguments of QEMU's ask for."""
    if "-accel" in arguments[:-1]:
        return arguments[arguments.index("-accel") + 1].removeprefix("accel=").partition(",")[0]
    return "kvm" if "-enable-kvm" in arguments else None


def cpu_count(smp: str) -> int:
    """Of an -smp value such as "4" or "sockets=2,cores=2"."""
    fields = {key or "cpus": int(number)
              for key, number in re.findall(r"(?:^|,)(?:(\w+)=)?(\d{1,9})(?=,|$)", smp)}
    if len(fields) != smp.count(",") + 1 or not all(fields.values()):
        raise UsageError(f"--smp takes a number of CPUs, or QEMU's topology, and not '{smp}'")
    product = 1
    for key in ("sockets", "dies", "clusters", "cores", "threads"):
        product *= fields.get(key, 1)
    return fields.get("cpus", product)


@functools.cache
def _memory_file(data: bytes) -> str:
    """A plain path to these bytes, for any process of this user's, until we exit."""
    descriptor = os.memfd_create("pmutest")
    with open(descriptor, "wb", closefd=False) as file:
        file.write(data)
    return f"/proc/{os.getpid()}/fd/{descriptor}"


@dataclass
class Guest:
    arch: str
    accel: str = "tcg"
    qemu: str | None = None
    kernel: str | None = None
    cpu: str | None = None
    smp: str = "1"
    firmware: str | None = None
    options: list[str] = field(default_factory=list)
    extra: list[str] = field(default_factory=list)
    may_reset: bool = False
    profiled: bool = False
    attachments: list[Attachment] = field(default_factory=list)

    @property
    def binary(self) -> str:
        return self.qemu or f"qemu-system-{self.arch}"

    @property
    def cpu_model(self) -> str:
        return self.cpu or ("host" if self.accel == "kvm" else EMULATED_CPUS[self.arch])

    @property
    def emulates_pmu(self) -> bool:
        return self.accel == "tcg" and self.arch != "x86_64"

    @property
    def uefi(self) -> bool:
        return self.firmware not in (None, "bios", "none")

    @property
    def image(self) -> str:
        name = f"pmutest-{self.arch}.efi" if self.uefi else KERNELS[self.arch]
        return self.kernel or os.path.join(paths.IMAGES, name)

    def option(self, name: str) -> list[str]:
        return values_of(" ".join(self.options), name)

    def command(self, lasting: bool = False) -> list[str]:
        """It works while this process lives; a `lasting` one may leave a temporary file."""
        memory = BASE_MEMORY_MIB + cpu_count(self.smp) // 2
        words = PROFILER * self.profiled
        words += [self.binary, "-nodefaults", "-nic", "none", "-display", "none",
                  "-serial", "stdio", *self._board(), "-cpu", self.cpu_model, "-smp", self.smp,
                  "-m", str(memory)]
        if not accel_in(self.extra):
            words += ["-accel", self.accel]
        if self.emulates_pmu and "-icount" not in self.extra:
            words += ["-icount", "shift=0,sleep=off"]  # QEMU counts no instructions without it
        if not self.may_reset:
            words.append("-no-reboot")
        options = " ".join(["exit=poweroff", *self.options])
        return [*words, *self._firmware(), "-kernel", self._kernel(lasting),
                *self._initrd(lasting), "-append", options, *self.extra]

    def _kernel(self, lasting: bool) -> str:
        """QEMU puts a multiboot kernel's path before its options, without quotes."""
        if lasting or self.arch != "x86_64" or self.uefi or not re.search(r'[\s"=]', self.image):
            return self.image
        with open(self.image, "rb") as file:
            return _memory_file(file.read())

    def _initrd(self, lasting: bool) -> list[str]:
        if not self.attachments:
            return []
        if "-initrd" in self.extra:
            raise UsageError("QEMU takes one -initrd, and the attached files need it")
        if not lasting:
            return ["-initrd", _memory_file(archive(self.attachments))]
        import tempfile  # slow to load, and seldom needed
        with tempfile.NamedTemporaryFile(prefix="pmutest-", suffix=".cpio", delete=False) as file:
            file.write(archive(self.attachments))
        return ["-initrd", file.name]

    def _board(self) -> list[str]:
        cpus = cpu_count(self.smp)
        if self.arch == "x86_64":
            return ["-M", "q35,kernel-irqchip=split"] if cpus > XAPIC_CPU_LIMIT else []
        if self.arch == "riscv64":
            return ["-M", "virt"]
        if self.accel == "kvm":
            return ["-M", "virt,gic-version=host"]
        return ["-M", "virt,gic-version=3" if cpus > GICV2_CPU_LIMIT else "virt"]

    def _firmware(self) -> list[str]:
        if self.firmware == "bios" and self.arch != "x86_64":
            raise UsageError("only an x86 machine has a BIOS: use --firmware uefi or none")
        if not self.firmware or not self.uefi:
            return []
        path = UEFI_FIRMWARE[self.arch][0] if self.firmware == "uefi" else self.firmware
        folder, name = os.path.split(path)
        variables = os.path.join(folder, name.replace("CODE", "VARS"))
        no_menu = ["-boot", "menu=on,splash-time=0"]
        if variables == path or not os.path.exists(variables):
            return ["-bios", path, *no_menu]
        flash = "if=pflash,format=raw,{},file={}"
        return ["-drive", flash.format("readonly=on", path.replace(",", ",,")),
                "-drive", flash.format("snapshot=on", variables.replace(",", ",,")), *no_menu]

    def check_files(self) -> None:
        if not shutil.which(self.binary):
            if self.qemu:
                raise UsageError(f"--qemu: {self.qemu} is no program that can be run")
            raise Error(f"{self.binary} is missing: install {PACKAGES[self.arch]}")
        if self.profiled and not shutil.which(PROFILER[0]):
            raise Error("--host-profile needs perf: install linux-perf")
        if not os.path.isfile(self.image):
            if self.kernel:
                raise UsageError(f"--kernel: there is no file {self.kernel}")
            raise Error(f"{self.image} is missing: "
                        + ("install pmutest again" if paths.INSTALLED else "run make first"))
        path, package = UEFI_FIRMWARE[self.arch]
        if self.firmware == "uefi" and not os.path.isfile(path):
            raise Error(f"{path} is missing: install {package}, or give --firmware FILE")
        if self.uefi and self.firmware != "uefi" and not os.path.isfile(self.firmware or ""):
            raise UsageError(f"--firmware takes bios, uefi, none or a file, not {self.firmware}")

    def qemu_version(self) -> str:
        """Such as "7.2.19 (Debian ...)", or "unknown"."""
        with Process([self.binary, "--version"], stderr=subprocess.DEVNULL) as process:
            match = re.search(r"version (\d.*)", process.first_line(timeout=2))
        return match[1].strip() if match else "unknown"
