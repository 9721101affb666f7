"""Boots the kernels for the checks, and reads their reports without the host command's help."""
import functools
import re
import shlex
import subprocess
import tempfile
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
X86_KERNEL = BUILD / "pmutest-x86_64.elf"
ARM_KERNEL = BUILD / "pmutest-aarch64.img"
RISCV_KERNEL = BUILD / "pmutest-riscv64.img"
MACHINES = ROOT / "checks" / "machines"
CORE_PROFILES = ["intel-v1", "intel-v2", "intel-v3", "intel-v4", "intel-v5", "amd-k8", "amd-core",
                 "amd-v2"]
PROFILES = [*CORE_PROFILES, "knc"]
QUIET = ["-nodefaults", "-nic", "none", "-display", "none", "-no-reboot", "-serial", "stdio"]
ICOUNT = ["-icount", "shift=0,sleep=off"]
RESULT = re.compile(r"^(ok|not ok) \d+ - (\S+)(?: # (SKIP|TODO) (.*))?\n((?:  .*\n)*)", re.M)


class Report:
    """One boot's output. `passed` is a set of names; the other groups map names to details."""

    def __init__(self, output, command=""):
        self.command = command  # for a shell, to repeat the boot
        text = output.replace("\r", "")
        self.text = text[max(text.rfind("TAP version 13"), 0):]
        self.verdict = next(iter(self.comments("result")), None)
        self.passed, self.failed, self.known, self.skipped = set(), {}, {}, {}
        self.results = []  # in the order of the report
        for status, name, directive, reason, block in RESULT.findall(self.text):
            self.results.append(f"{status} {name} {directive}".strip())
            if directive == "SKIP":
                self.skipped[name] = reason
            elif status == "ok":
                self.passed.add(name)
            elif directive == "TODO":
                self.known[name] = reason + "\n" + block
            else:
                self.failed[name] = block

    def __repr__(self):
        return self.text

    def comments(self, key):
        return re.findall(rf"^# {re.escape(key)}: (.*)$", self.text, re.M)

    def causes(self):
        """The names of the failed tests that follow no other."""
        return {name for name, block in self.failed.items() if "  follows: " not in block}

    def rerun(self, test):
        """The options that a failure gives to repeat it."""
        return re.search(r'rerun: "(.*)"', self.failed[test])[1]

    def problems(self):
        """The lines that explain a verdict, for an assertion's message."""
        failures = [f"{name}\n{block}" for name, block in self.failed.items()]
        return "\n".join(failures + self.text.splitlines()[-8:])

    def expect_results_of(self, earlier):
        """Each test of the earlier report has the same result. New tests may be added."""
        # A test that was skipped because another had failed now runs.
        masked = {name for name, reason in earlier.skipped.items() if reason.endswith(" failed")}
        results = [result for result in earlier.results if result.split()[-2] not in masked]
        names = {result.removeprefix("not ").split()[1] for result in results}
        assert names
        assert sorted(result for result in self.results
                      if result.removeprefix("not ").split()[1] in names) == sorted(results)
        return self.expect(earlier.verdict)

    def expect(self, verdict):
        """The verdict is this one, the checksum holds, and prove agrees."""
        assert self.verdict == verdict, self.problems()
        whole = self.text[:self.text.index("\n", self.text.index("# result: ")) + 1]
        summed = re.sub(r"^# (checksum|host): .*\n", "", whole, flags=re.M)
        assert self.comments("checksum") == [f"crc32 {zlib.crc32(summed.encode()):08x}"]
        with tempfile.NamedTemporaryFile("w") as log:
            log.write(whole)
            log.flush()
            proved = subprocess.run(["prove", "-e", "cat", log.name], capture_output=True,
                                    text=True)
        assert "Bail out!" in whole or "Parse errors" not in proved.stdout, proved.stdout
        assert (proved.returncode == 0) == verdict.endswith("PASS"), proved.stdout
        return self


def boot(command, timeout=300):
    """Runs a machine until it powers off. One that does not gives the report so far."""
    try:
        output = subprocess.run([str(word) for word in command], stdin=subprocess.DEVNULL,
                                stdout=subprocess.PIPE, timeout=timeout).stdout
    except subprocess.TimeoutExpired as expired:
        output = expired.stdout or b""
    return Report(output.decode(errors="replace"), shlex.join(map(str, command)))


def boot_x86(options="", *extra, cpu="max", cpus=1, qemu="qemu-system-x86_64", timeout=300):
    return boot([qemu, *QUIET, "-accel", "tcg", "-cpu", f"{cpu},check=off", "-smp", cpus, *extra,
                 "-kernel", X86_KERNEL, "-append", f"exit=poweroff {options}"], timeout)


def boot_arm(options="", *extra, cpu="max", cpus=1, machine="virt", icount=True,
             qemu="qemu-system-aarch64", timeout=300):
    return boot([qemu, *QUIET, "-M", machine, "-cpu", cpu, "-smp", cpus, *extra,
                 *(ICOUNT if icount else []), "-kernel", ARM_KERNEL,
                 "-append", f"exit=poweroff {options}"], timeout)


def boot_riscv(options="", *extra, cpu="rv64,sscofpmf=true", cpus=1, machine="virt", icount=True,
               qemu="qemu-system-riscv64", timeout=300):
    return boot([qemu, *QUIET, "-M", machine, "-cpu", cpu, "-smp", cpus, *extra,
                 *(ICOUNT if icount else []), "-kernel", RISCV_KERNEL,
                 "-append", f"exit=poweroff {options}"], timeout)


@functools.lru_cache
def emulator(script, *arguments):
    """The binary that a script in checks/machines/ provides. The first use builds or fetches it."""
    return subprocess.run([MACHINES / script, *arguments], check=True, stdout=subprocess.PIPE,
                          text=True).stdout.strip()


def reference_command(profile):
    """The start of a command for the emulated x86 PMU, with its serial port on stdout."""
    emulator("x86-reference/build")
    return [MACHINES / "x86-reference" / "run", profile, "-no-reboot"]


def boot_reference(profile, options="", *extra, cpus=1, timeout=300):
    return boot([*reference_command(profile), "-smp", cpus, *extra, "-kernel", X86_KERNEL,
                 "-append", f"exit=poweroff {options}"], timeout)
