"""Expected-failure files: on each line a test glob and its reason."""
import os
import re
from typing import Iterable, NamedTuple

from . import paths
from .encoding import Decoder
from .errors import UsageError
from .log.report import PASSING, Report, is_native
from .options import glob_matches, values_of
from .text import printable

SIZE_LIMIT = 1 << 20
GLOB = re.compile(r"[\w.*?-]+", re.ASCII)


class Expectation(NamedTuple):
    glob: str
    reason: str


def _text_of(path: str) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read(SIZE_LIMIT + 1)
    except OSError as error:
        raise UsageError(f"cannot read the expected failures in {path}: {error.strerror}") from None
    if len(data) > SIZE_LIMIT:
        raise UsageError(f"{path} is larger than the limit of {SIZE_LIMIT >> 20} MiB")
    return Decoder().decode(data, final=True)


def load(files: Iterable[str]) -> list[Expectation]:
    expectations = []
    for path in files:
        for number, line in enumerate(_text_of(path).splitlines(), 1):
            glob, *words = line.split() or ["#"]
            if glob.startswith("#"):
                continue
            glob = glob.removesuffix(":")
            reason = " ".join(words).lstrip("# ")
            if not GLOB.fullmatch(glob):
                raise UsageError(f"{path}:{number}: '{glob[:80]}' is no test name or glob; "
                                 "only * and ? are wildcards")
            if not reason:
                raise UsageError(f"{path}:{number}: give a reason after {glob}")
            expectations.append(Expectation(glob, printable(reason)))
    return expectations


def shipped_lists() -> list[str]:
    return sorted(os.path.join(paths.KNOWN_FAULTS, name) for name in os.listdir(paths.KNOWN_FAULTS)
                  if name.endswith(".txt"))


def shipped_list(arch: str, qemu_version: str) -> str | None:
    """The list for this QEMU release, or else for the newest one before it."""
    release = tuple(int(number) for number in re.findall(r"\d+", qemu_version)[:2])
    older = []
    for path in shipped_lists():
        match = re.fullmatch(rf"qemu-(\d+)\.(\d+)-{arch}\.txt", os.path.basename(path))
        if match and (listed := (int(match[1]), int(match[2]))) <= release:
            older.append((listed, path))
    return max(older)[1] if older else None


def reason_for(name: str, expectations: list[Expectation]) -> str | None:
    return next((reason for glob, reason in expectations if glob_matches(glob, name)), None)


def apply(report: Report, expectations: list[Expectation]) -> None:
    """Marks the listed tests, and gives the verdict that the kernel's xfail= would have given."""
    # The kernel knows globs only. `run` leaves their reasons in the report.
    recorded = [Expectation(*text.partition(" ")[::2]) for text in report.host("xfail")]
    for result in report.having("known", "unexpected-pass") if recorded else ():
        result.reason = reason_for(result.name, recorded) or result.reason

    covered = False
    for result in report.results.values() if expectations else ():
        reason = reason_for(result.name, expectations)
        if reason and result.outcome != "skip":
            covered |= result.outcome == "fail"
            result.outcome = "unexpected-pass" if result.outcome in PASSING else "known"
            result.reason = reason

    if covered and report.verdict == "FAIL" and not report.having("fail"):
        report.verdict, report.cause = _verdict_without_failures(report)
        report.remarks.append("The kernel said FAIL, and every failure is an expected one.")


def _verdict_without_failures(report: Report) -> tuple[str, str]:
    if any(is_native(result.name) for result in report.having(*PASSING)):
        return "PASS", ""
    if any(is_native(result.name) for result in report.results.values()):
        return "ERROR", "no test of a native PMU passed"
    present = any(is_native(pmu.name) for pmu in report.pmus())
    if report.all("no-pmu") and not present and _wants_native(report.first("options").lower()):
        return "NO-PMU", "this machine has no PMU"
    return "MODEL-PASS", ""


def _wants_native(options: str) -> bool:
    globs = values_of(options, "run")
    return values_of(options, "pmu")[-1:] != ["model"] and (not globs or any(map(is_native, globs)))
