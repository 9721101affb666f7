"""The text of a script, as a log's step lines or a user's file give it."""
import difflib
from typing import Iterator

from ..encoding import Decoder
from ..errors import Error, UsageError
from ..log.report import FAILING, Report, Result
from ..options import glob_matches
from ..text import printable, some
from ..vm.attachments import Attachment

HEADER = "pmutest script 1"
NO_SCRIPT = "# no script: "
ARCH_OF_PMU = {"armv8": "aarch64", "riscv": "riscv64"}  # every other is x86's


def numbered_words(text: str) -> Iterator[tuple[int, list[str]]]:
    """Of each line that is neither blank nor a comment."""
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        if words := line.partition("#")[0].replace("\ufeff", "").split():
            yield number, words


def read(path: str) -> str:
    return Decoder().decode(Attachment.read(path, "script").data, final=True)


def pmu_of(text: str) -> str:
    return next((words[1].lower() for _, words in numbered_words(text)
                 if words[0].lower() == "pmu" and len(words) > 1), "")


def arch_of(script: Attachment) -> str:
    return ARCH_OF_PMU.get(pmu_of(Decoder().decode(script.data, final=True)), "x86_64")


def find_failure(report: Report, wanted: str) -> Result:
    """By the test's name, its end, or a glob."""
    for glob in (wanted, f"*.{wanted}"):
        found = [result for name, result in report.results.items() if glob_matches(glob, name)]
        failed = [result for result in found if result.outcome in FAILING]
        if len(failed) == 1:
            return failed[0]
        if failed:
            raise UsageError(f"{wanted} fits several failures: {some([r.name for r in failed])}")
        if found:
            raise UsageError(f"{wanted} did not fail in this log, so it has no steps")
    names = [result.name for result in report.having(*FAILING)]
    close = difflib.get_close_matches(wanted, names) or names
    raise UsageError(f"the log has no test {wanted}; "
                     + (f"these failed: {some(close)}" if close else report.cause or "none failed"))


def indented(steps: list[str]) -> list[str]:
    lines, depth = [], 0
    for step in steps:
        depth -= step.partition(" #")[0] == "end" and depth > 0
        lines.append("    " * depth + step)
        depth += step == "on interrupt" or step.startswith("repeat ")
    return lines


def why_no_steps(report: Report, result: Result) -> str:
    if follows := result.details.get("follows"):
        return f"it follows {follows}, which has the steps; steps=all traces it too"
    if result.outcome == "known":
        return "a known failure is traced only with steps=all"
    return f"the log has no steps for it (kernel {report.first('build') or 'unknown'})"


def from_log(report: Report, result: Result) -> str:
    steps = report.found(result.name, "step")
    if steps[:1] != [HEADER]:
        reason = steps[0].removeprefix(NO_SCRIPT) if steps else why_no_steps(report, result)
        raise Error(f"{result.name} has no script: {reason}")
    # A failure that comes only now and then is repeated, and an `end` follows it.
    if "# observed: " not in steps[-2 if "reset pmu" in steps else -1]:
        raise Error(f"the steps of {result.name} are cut short in this log")
    about = [f"{result.name}: {result.details.get('rule', 'failed')}", result.headline(),
             *([f"({detail})"] if (detail := result.details.get("detail")) else [])]
    lines = [HEADER, *(f"# {line}" for line in about), *indented(steps[1:])]
    return "".join(f"{printable(line)}\n" for line in lines)
