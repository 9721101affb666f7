"""JUnit XML, within Jenkins's schema. ERROR and NO-PMU add a case, so that neither looks green."""
from typing import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..compare import REGRESSIONS, Comparison
from ..fleet import Fleet
from ..log.report import Report, Result
from ..text import printable
from . import wording

PROPERTY_KEYS = ("build", "date", "machine", "identity", "cpu", "microcode", "hypervisor", "cpus",
                 "options", "seed", "pmu", "model", "workaround", "resumed", "use", "host")


def _add(parent: Element, tag: str, lines: list[str] | None = None, **attributes: str) -> Element:
    element = SubElement(parent, tag, {key: printable(text) for key, text in attributes.items()})
    element.text = "\n".join(map(printable, lines or ())) or None
    return element


def _add_case(suite: Element, classname: str, name: str, seconds: float = 0) -> Element:
    return _add(suite, "testcase", classname=classname, name=name, time=f"{seconds:.3f}")


def _add_problem(case: Element, tag: str, message: str, lines: Sequence[str] = ()) -> Element:
    """Jenkins shows the message and GitLab the body, so both hold it."""
    return _add(case, tag, [message, *lines], message=message)


def _add_result(case: Element, report: Report, result: Result, cause: str,
                followers: Sequence[Result]) -> None:
    body = result.detail_lines() + [f"step: {step}" for step in report.found(result.name, "step")]
    body += [f"followed by {follower.name}: {follower.headline()}" for follower in followers]
    output = [line for line in report.finding_lines(result.name) if not line.startswith("step:")]
    if result.outcome == "fail" and cause:
        _add_problem(case, "failure", f"follows {cause}", body).set("type", "follows")
    elif result.outcome == "fail":
        _add_problem(case, "failure", result.headline(), body)
    elif result.outcome == "known":
        _add_problem(case, "skipped", f"known failure: {result.reason}", body)
    elif result.outcome == "skip":
        _add_problem(case, "skipped", result.reason)
    elif result.outcome == "unexpected-pass":
        output = [f"unexpected pass: {result.reason}", *output]
    if output:
        _add(case, "system-out", output)


def _document(root: Element) -> str:
    for element in (root, *root):
        totals = [("tests", "testcase"), ("failures", "failure"), ("errors", "error")]
        for total, tag in totals + ([] if element is root else [("skipped", "skipped")]):
            element.set(total, str(sum(1 for _ in element.iter(tag))))
        seconds = sum(float(case.attrib["time"]) for case in element.iter("testcase"))
        element.set("time", f"{seconds:.3f}")
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "us-ascii").decode()}\n'


def render(report: Report) -> str:
    root = Element("testsuites", name="pmutest")
    dated = {"timestamp": report.date()} if report.date() else {}
    suite = _add(root, "testsuite", None, name="pmutest", hostname=report.machine(), **dated)
    properties = _add(suite, "properties")
    _add(properties, "property", name="verdict", value=report.verdict)
    for key in PROPERTY_KEYS:
        for text in report.all(key):
            if not text.startswith("milliseconds: "):
                _add(properties, "property", name=key, value=text)

    faults, seconds = report.faults() + report.faults("known"), report.seconds()
    followers = {fault.cause.name: fault.followers for fault in faults}
    causes = {follower.name: cause for cause, each in followers.items() for follower in each}
    for name, result in report.results.items():
        case = _add_case(suite, name.rpartition(".")[0], name, seconds.get(name, 0))
        _add_result(case, report, result, causes.get(name, ""), followers.get(name, ()))
    if report.verdict in ("ERROR", "NO-PMU") or (report.exit_code and not report.having("fail")):
        said = report.all("no-pmu") + [f"console: {text}" for text in report.host("console")]
        _add_problem(_add_case(suite, "pmutest", "verdict"), "error",
                     f"{report.verdict}: {wording.headline(report)}", said)
    events = [f"{pmu}: {kind} events: {', '.join(names)}"
              for pmu, kind, names in wording.event_groups(report)]
    _add(suite, "system-out",
         [f"{report.verdict}: {wording.headline(report)}", *report.remarks, *events])
    return _document(root)


def render_fleet(fleet: Fleet) -> str:
    """One suite for each group, and one case for each machine."""
    root = Element("testsuites", name="pmutest")
    for group in fleet.groups:
        kind = group.kind
        suite = _add(root, "testsuite", name=f"{kind.cpu}, microcode {kind.microcode}")
        for machine in group.members:
            case = _add_case(suite, kind.cpu, machine.log)
            if kind.verdict != "PASS":
                _add_problem(case, "failure" if kind.verdict == "FAIL" else "error",
                             group.outcome(), kind.failed)
            _add(case, "system-out", [machine.label, *group.oddities])
    return _document(root)


def render_diff(comparisons: Sequence[Comparison]) -> str:
    """One case for each machine, which fails on a regression."""
    root = Element("testsuites", name="pmutest diff")
    suite = _add(root, "testsuite", name="pmutest diff")
    for each in comparisons:
        case = _add_case(suite, "pmutest.diff", each.machine)
        if each.exit_code:
            _add_problem(case, "error" if each.error else "failure", each.outcome(),
                         [f"{kind}: {text}" for kind, text in each.changes if kind in REGRESSIONS])
        _add(case, "system-out", [f"{kind}: {text}" for kind, text in each.changes])
    return _document(root)
