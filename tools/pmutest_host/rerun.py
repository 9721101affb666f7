"""The command that runs one test again, as far as possible on the machine of a log."""
import os
import shlex

from . import paths
from .log import cpulist
from .log.report import Report
from .options import WORD, glob_matches
from .script.source import ARCH_OF_PMU

# Without these words, such a test is left out or skipped. The first match counts.
NEEDS = {
    "*.migrate.*": "--migrate",
    "*.soak.*": "stretch=10",
    "*.event.same_on_cpus": "event=CODE --smp 2",
    "*.event.*": "event=CODE",
    "*.script.run": "--script FILE",
    "*.isolate.siblings": "--smp 2,threads=2",
    **dict.fromkeys(("*.isolate.*", "*.context.fetch", "*.discovery.same_on_all_cpus",
                     "*.route.own_cpu", "*.sample.lvt_agrees", "*.firmware.sent",
                     "*.firmware.received"), "--smp 2"),
    "kernel.require.uses": "require=counting run=*",
    "kernel.require.*": "require=cpus:1",
    "kernel.runner.drill": "drill=fail",
    "armv8.el2.*": "-- -M virtualization=on",
    "armv8.entry.hpmn": "-- -M virtualization=on",
}
# These choose other tests, excuse the failure, or belong to the boot that wrote the log.
NOT_REPEATED = ("run", "skip", "xfail", "exit", "console", "list", "initrd")


def _needs(name: str) -> list[str]:
    return next((NEEDS[glob] for glob in NEEDS if glob_matches(glob, name)), "").split()


def _spell(words: list[str]) -> str:
    return f"{paths.own_name()} run {shlex.join(words)}"


def command(name: str) -> str:
    pmu = name.partition(".")[0]
    flags = ["pmu=model"] * (pmu == "model")
    if pmu in ARCH_OF_PMU:
        flags += ["--arch", ARCH_OF_PMU[pmu]]
    return _spell([*flags, f"run={name}", *_needs(name)])


def options(name: str, report: Report) -> list[str]:
    """The kernel's options of the log, for that test alone."""
    words = [word for word in WORD.findall(report.first("options"))
             if word.partition("=")[0].lower() not in NOT_REPEATED and word != "none"
             and not word.startswith("-")]
    if report.first("seed") and not any(word.lower().startswith("seed=") for word in words):
        words.append(f"seed={report.first('seed')}")
    return [*words, f"run={name}"]


def _qemu_words(report: Report) -> list[str]:
    try:
        words = shlex.split(next(iter(report.host("command")), ""))
    except ValueError:
        return []
    return words[words.index("--") + 1:] if words[:1] == ["perf"] and "--" in words else words


def _from_qemu(words: list[str], arch: str, report: Report) -> tuple[list[str], list[str]]:
    """The flags of `run` that gave this command, and the words that it passed on."""
    end = words.index("-append") if "-append" in words else len(words)
    given = dict(zip(words[1:end], words[2:end]))
    flags = ["--qemu", words[0]] * (words[0] != f"qemu-system-{arch}")
    for flag, value in (("--accel", next(iter(report.host("accel")), "")),
                        ("--cpu", given.get("-cpu")), ("--smp", given.get("-smp"))):
        flags += [flag, value] if value else []
    if os.path.splitext(given.get("-kernel", ""))[1] == ".efi":
        flags += ["--firmware", given.get("-bios", "uefi")]
    flags += ["--host-profile"] * bool(report.host("profile"))
    return flags + ["--move-vcpus"] * bool(report.host("move-vcpus")), words[end + 2:]


def command_from_log(name: str, report: Report) -> str:
    arch = report.first("build").partition(" ")[2].partition(" ")[0]
    if not arch:
        return command(name)
    if words := _qemu_words(report):
        flags, passed_on = _from_qemu(words, arch, report)
    else:
        flags = ["--smp", str(max(cpulist.parse(report.first("cpus")).bit_length(), 1))]
        passed_on = ["-M", "virtualization=on"] * report.first("mode").startswith("EL2")
    flags += _needs(name) * glob_matches("*.script.run", name)
    return _spell(["--arch", arch, *flags, *options(name, report),
                   *["--"] * bool(passed_on), *passed_on])
