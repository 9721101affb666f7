"""Whether this host can give a guest a PMU, and what to change if it cannot."""
import os
import re
from typing import NamedTuple

from . import kvm

PMU_DEVICES = "sys/bus/event_source/devices"
CORE_PMU = re.compile(r"cpu(_core|_atom)?$|armv[89]_|apple_.*_pmu")

# What changes a guest's view of its PMU.
SETTINGS = {
    "kvm.enable_pmu": "sys/module/kvm/parameters/enable_pmu",
    "kvm.force_emulation_prefix": "sys/module/kvm/parameters/force_emulation_prefix",
    "kvm.ignore_msrs": "sys/module/kvm/parameters/ignore_msrs",
    "kvm_intel.enable_apicv": "sys/module/kvm_intel/parameters/enable_apicv",
    "kvm_intel.enable_mediated_pmu": "sys/module/kvm_intel/parameters/enable_mediated_pmu",
    "kvm_amd.avic": "sys/module/kvm_amd/parameters/avic",
    "kvm_amd.vnmi": "sys/module/kvm_amd/parameters/vnmi",
    "kvm_amd.enable_mediated_pmu": "sys/module/kvm_amd/parameters/enable_mediated_pmu",
    "nmi_watchdog": "proc/sys/kernel/nmi_watchdog",
    "perf_event_paranoid": "proc/sys/kernel/perf_event_paranoid",
}

CHECKLIST = (
    "A vPMU needs KVM with its enable_pmu parameter on, and -cpu host or the pmu=on CPU flag.",
    "The host needs a PMU too: many cloud instances have none, and a hybrid x86 host offers none.")


class Finding(NamedTuple):
    level: str  # "ok", "note", or "no" for what keeps a guest from having a PMU
    text: str
    remedy: str = ""


class Host:
    def __init__(self, root: str = "/", arch: str = os.uname().machine) -> None:
        self.arch = arch
        self._root = root

    def _read(self, path: str) -> str:
        try:
            with open(os.path.join(self._root, path), errors="replace") as file:
                return file.read(8192).strip()
        except OSError:
            return ""

    def settings(self) -> dict[str, str]:
        return {name: value for name, path in SETTINGS.items() if (value := self._read(path))}

    def release(self) -> str:
        return self._read("proc/sys/kernel/osrelease")

    def kind_of_vpmu(self) -> str:
        """As in the names of the lists of known faults. KVM has separate code for each."""
        if self.arch != "x86_64":
            return self.arch
        is_amd = re.search("AuthenticAMD|HygonGenuine", self._read("proc/cpuinfo"))
        vendor = "amd" if is_amd else "intel"
        is_mediated = self.settings().get(f"kvm_{vendor}.enable_mediated_pmu") in ("Y", "1")
        return vendor + "-mediated" * is_mediated

    def _core_pmus(self) -> list[str]:
        try:
            return sorted(filter(CORE_PMU.match, os.listdir(os.path.join(self._root, PMU_DEVICES))))
        except OSError:
            return []

    def kinds_of_core(self) -> dict[str, set[int]]:
        """The CPUs of each core PMU that lists some."""
        kinds = {}
        for pmu in self._core_pmus():
            ranges = re.findall(r"(\d+)(?:-(\d+))?", self._read(f"{PMU_DEVICES}/{pmu}/cpus"))
            if ranges:
                kinds[pmu] = {cpu for first, last in ranges
                              for cpu in range(int(first), int(last or first) + 1)}
        return kinds

    def capacity(self, cpu: int) -> int:
        """The scheduler's measure of its speed; 0 if the kernel gives none."""
        return int(self._read(f"sys/devices/system/cpu/cpu{cpu}/cpu_capacity") or 0)

    def _is_guest(self) -> bool:
        return "hypervisor" in self._read("proc/cpuinfo").split()

    def examine(self, offer: kvm.Offer | None = None) -> list[Finding]:
        if self.arch not in ("x86_64", "aarch64", "riscv64"):
            return [Finding("no", f"pmutest has no kernel for this {self.arch} host")]
        offer = offer or kvm.ask(self.arch)
        findings = [self._kvm_access(offer), *self._own_pmu(), *self._switches()]
        if offer.pmu and can_give_pmu(findings):
            findings.append(Finding("ok", f"KVM offers {offer.pmu}"))
        elif can_give_pmu(findings):
            findings.append(self._unadvertised())
        return findings

    def _unadvertised(self) -> Finding:
        if self.arch == "riscv64" and "_sscofpmf" in self._read("proc/cpuinfo"):
            return Finding("ok", "KVM can offer the SBI PMU")
        if self.arch == "riscv64":
            return Finding("no", "the harts lack Sscofpmf, without which KVM offers no PMU",
                           "Boot pmutest-riscv64.img on the machine itself.")
        if "AuthenticAMD" in self._read("proc/cpuinfo"):
            return Finding("ok", "KVM can offer AMD's four legacy counters")
        return Finding("no", "KVM offers no PMU", "Look for a PMU message in dmesg, and check "
                       "that the host's kernel was built with perf events.")

    def _kvm_access(self, offer: kvm.Offer) -> Finding:
        if offer.error is None:
            return Finding("ok", "/dev/kvm can be used")
        if isinstance(offer.error, PermissionError):
            remedy = "Join the kvm group (sudo adduser $USER kvm), and log in again."
        elif self._is_guest():
            remedy = ("This host is a guest itself: turn on nested virtualization, "
                      "or use a bare-metal machine.")
        else:
            remedy = ("Turn on virtualization in the firmware and load the kvm module. "
                      "In a container, pass --device /dev/kvm.")
        return Finding("no", f"/dev/kvm cannot be used: {offer.error.strerror}", remedy)

    def _own_pmu(self) -> list[Finding]:
        pmus = self._core_pmus()
        if not pmus and self._is_guest():
            return [Finding("no", "this host is a guest or a cloud instance without a PMU",
                            "Use a bare-metal instance or a type that exposes the PMU, "
                            "or start this host with -cpu host.")]
        if not pmus:
            return [Finding("no", "the host's kernel found no PMU", "See dmesg. Firmware may "
                            "hide it, and many cloud instances have none.")]
        if "cpu_atom" in pmus:
            return [Finding("no", "this is a hybrid CPU, on which KVM offers no PMU",
                            "Switch the efficiency cores off in the firmware, "
                            "or boot the USB image on the machine itself.")]
        found = [Finding("ok", f"the host has a PMU: {', '.join(pmus)}")]
        if len(pmus) > 1:
            found.append(Finding("note", "the host has several kinds of core, and a guest counts "
                                 "on one kind only", "pmutest run keeps QEMU on the fastest kind."))
        return found

    def _switches(self) -> list[Finding]:
        settings = self.settings()
        found = []
        if settings.get("kvm.enable_pmu") in ("N", "0") and "cpu_atom" not in self._core_pmus():
            found.append(Finding("no", "kvm's enable_pmu parameter is off", "Reload kvm with "
                                 "enable_pmu=1, or boot with kvm.enable_pmu=1. KVM turns it off "
                                 "by itself on a host without a PMU."))
        if settings.get("nmi_watchdog") == "1":
            found.append(Finding("note", "the NMI watchdog holds one of the host's counters",
                                 "To give guests all of them: sysctl kernel.nmi_watchdog=0"))
        return found


def can_give_pmu(findings: list[Finding]) -> bool:
    return all(finding.level != "no" for finding in findings)
