"""Reads a folder that holds one log for each machine."""
import os
import re
import sys
from typing import Iterator

from .errors import Error, UsageError
from .log.reader import read_log
from .log.report import Report, is_native


def _natural_order(name: str) -> str:
    """So that node2 comes before node10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)


def logs_in(folder: str) -> list[str]:
    """The paths below it, without hidden files. Links are followed, and broken ones are kept."""
    def refuse(error: OSError) -> None:
        raise UsageError(f"cannot read {error.filename}: {error.strerror}")

    def walk() -> Iterator[str]:
        # Standard output may be redirected into the folder.
        output = os.fstat(sys.stdout.fileno())
        visited = set()
        for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
            if (real := os.path.realpath(parent)) in visited:
                folders.clear()
                continue
            visited.add(real)
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for path in (os.path.join(parent, name) for name in sorted(files) if name[0] != "."):
                if not (os.path.isfile(path) and os.path.samestat(os.stat(path), output)):
                    yield os.path.relpath(path, folder)

    if names := list(walk()):
        return sorted(names, key=_natural_order)
    raise Error(f"{folder} holds no logs")


def _why_no_machine_was_tested(report: Report) -> str:
    if report.verdict == "MODEL-PASS" and not report.results:
        return "this log is a list: it tests no machine"
    failed_in_models = report.verdict == "FAIL" and not any(map(is_native, report.results)) and all(
        result.name.startswith("model.") for result in report.having("fail"))
    if report.verdict == "MODEL-PASS" or (failed_in_models and report.having("fail")):
        return "this log tests only models or software, not the machine's PMU"
    return ""


def read_machine(folder: str, name: str, boot: int | None) -> Report:
    """Whatever gives no verdict on a machine's own PMU is an ERROR."""
    path = os.path.join(folder, name)
    if not os.path.isfile(path):
        return Report(cause="this is no regular file" if os.path.exists(path)
                      else "this link leads to no file")
    try:
        report = read_log(path, boot)
    except Error as error:
        return Report(cause=str(error))
    if cause := _why_no_machine_was_tested(report):
        report.verdict, report.cause = "ERROR", cause
    return report
