"""One failure of a log as plain text, for a mailing list or a vendor."""
import textwrap

from . import paths, rerun
from .log.report import Report, Result
from .script import source

WIDTH = 76
GROUNDS = {
    "manual": "the vendor's manual promises it",
    "peer": "a suite that runs on silicon asserts the same",
    "gross": "no tool could use a counter that misses it by so much",
    "none": "none; only strict=on makes it a failure",
}
HOST_KEYS = {"kernel": "host kernel", "kvm": "KVM settings", "qemu": "QEMU", "accel": "accelerator"}
MACHINE_KEYS = ("date", "machine", "cpu", "microcode", "hypervisor", "mode", "cpus", "pmu", "model",
                "workaround")


def _wrapped(label: str, text: object) -> list[str]:
    return textwrap.wrap(f"{label}: {text}", WIDTH, subsequent_indent="  ",
                         break_long_words=False, break_on_hyphens=False)


def _section(title: str, lines: list[str]) -> list[str]:
    return ["", f"{title}:", *(f"  {line}" for line in lines)]


def _rule(result: Result) -> list[str]:
    details = result.details
    kind, _, more = str(details.get("ground", "")).partition(": ")
    lines = _wrapped("rule", details.get("rule", "not in the log"))
    if kind:
        lines += _wrapped("ground", GROUNDS.get(kind, kind) + f" ({more})" * bool(more))
    return lines + (_wrapped("manual", details["manual"]) if "manual" in details else [])


def _versions(report: Report) -> list[str]:
    # The serial number and the UUID stay out, since the text may go to a public list.
    identity = {key: value for key, value in report.identity().items()
                if key not in ("serial", "uuid")}
    return [f"pmutest: {report.first('build') or 'unknown'}",
            *(f"{label}: {text}" for key, label in HOST_KEYS.items() for text in report.host(key)),
            *(f"{key}: {text}" for key in MACHINE_KEYS for text in report.all(key)),
            *(f"{key}: {value}" for key, value in identity.items())]


def _steps(report: Report, result: Result) -> list[str]:
    steps = report.found(result.name, "step")
    if steps[:1] != [source.HEADER]:
        return _section("Steps", [step.removeprefix("# ") for step in steps]
                        or [f"none: {source.why_no_steps(report, result)}"])
    return [*_section("Steps, from a PMU with every counter stopped and at 0",
                      source.indented(steps)),
            "", f"Saved as a file, they run by `{paths.own_name()} run --script FILE`."]


def lines(report: Report, result: Result) -> list[str]:
    seen = [line for line in result.detail_lines() + report.finding_lines(result.name)
            if not line.startswith(("rule: ", "ground: ", "manual: ", "step: "))]
    again = [f"run it alone: {rerun.command_from_log(result.name, report)}"]
    if not report.host("command"):
        again.append("or boot the same machine with: "
                     + " ".join(rerun.options(result.name, report)))
    return [*_wrapped(result.name, result.headline()), "", *_rule(result),
            *_section(f"What was seen (in the log: {result.outcome} {result.reason}".rstrip() + ")",
                      seen),
            *_section("Versions", _versions(report)), *_steps(report, result),
            *_section("To repeat it", again)]
