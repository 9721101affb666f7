"""Expected-failure files: on each line a test glob and its reason."""
import os
import re
from typing import Iterable, NamedTuple

from . import paths
from .encoding import Decoder
from .errors import UsageError
from .log.report import EXIT_CODES, PASSING, Report, Result, is_native
from .options import glob_matches, values_of
from .text import printable

SIZE_LIMIT = 1 << 20
GLOB = re.compile(r"[\w.*?-]+", re.ASCII)
# The tests of the area `count` that a dead counter can pass.
NOT_COUNTING = ("holds_value", "no_event", "unlisted_events", "firmware_work")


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


def shipped_list(program: str, version: str, pmu: str) -> str | None:
    """The list for this release of "qemu" or "kvm", or else for the newest one before it."""
    release = tuple(int(number) for number in re.findall(r"\d+", version)[:2])
    older = []
    for path in shipped_lists():
        match = re.fullmatch(rf"{program}-(\d+)\.(\d+)-{pmu}\.txt", os.path.basename(path))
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

    failures = len(report.having("fail"))
    for result in report.results.values() if expectations else ():
        reason = reason_for(result.name, expectations)
        if reason and result.outcome != "skip" and _is_excusable(result):
            result.outcome = "unexpected-pass" if result.outcome in PASSING else "known"
            result.reason = reason
    for result in report.having("fail") if expectations else ():
        cause = report.results.get(str(result.details.get("follows")))
        if cause and cause.outcome == "known" and _is_excusable(result):
            result.outcome, result.reason = "known", f"follows {cause.name}, a known failure"

    if failures and report.verdict == "FAIL" and not report.having("fail"):
        report.verdict, report.cause = _verdict_without_failures(report)
        if report.verdict != "FAIL":
            report.remarks.append("The kernel said FAIL, and every failure is an expected one.")


def _is_excusable(result: Result) -> bool:
    return not (result.name.startswith("kernel.require.")
                or str(result.details.get("check")).startswith("the CPU was lost"))


def _verdict_without_failures(report: Report) -> tuple[str, str]:
    verdict, _, cause = report.first("if-expected").partition(": ")
    return (verdict, cause) if verdict in EXIT_CODES else _verdict_of_older_report(report)


def _missing_evidence(report: Report) -> str | None:
    by_pmu: dict[str, list[Result]] = {}
    for result in report.results.values():
        by_pmu.setdefault(result.pmu, []).append(result)
    by_pmu.pop("kernel", None)
    for pmu, results in by_pmu.items():
        counting = [result for result in results if result.name.startswith(f"{pmu}.count.")
                    and result.name.rpartition(".")[2] not in NOT_COUNTING]
        if not any(result.outcome in PASSING for result in counting or results):
            return f"no {'counting ' * bool(counting)}test of {pmu} passed"
    return None


def _verdict_of_older_report(report: Report) -> tuple[str, str]:
    """Release 0.1 prints no `if-expected` line."""
    if missing := _missing_evidence(report):
        return "ERROR", missing
    if any(is_native(result.name) for result in report.results.values()):
        return "PASS", ""
    present = any(is_native(pmu.name) for pmu in report.pmus())
    if report.all("no-pmu") and not present and _wants_native(report.first("options").lower()):
        return "NO-PMU", "this machine has no PMU"
    return "MODEL-PASS", ""


def _wants_native(options: str) -> bool:
    globs = values_of(options, "run")
    return values_of(options, "pmu")[-1:] != ["model"] and (not globs or any(map(is_native, globs)))
