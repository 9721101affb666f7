"""JUnit XML. ERROR and NO-PMU add a case of their own, so that neither looks green."""
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..fleet import Fleet
from ..log.report import Report, Result
from ..text import printable

PROPERTY_KEYS = ("build", "machine", "cpu", "microcode", "hypervisor", "cpus", "options", "seed",
                 "pmu", "model", "use", "host")


def _add(parent: Element, tag: str, lines: list[str] | None = None, **attributes: str) -> Element:
    element = SubElement(parent, tag, {key: printable(text) for key, text in attributes.items()})
    element.text = "\n".join(map(printable, lines or ())) or None
    return element


def _add_case(suite: Element, result: Result, output: list[str]) -> None:
    case = _add(suite, "testcase", classname=result.name.rpartition(".")[0], name=result.name)
    if result.outcome == "fail":
        _add(case, "failure", result.detail_lines(), message=result.headline())
    elif result.outcome == "known":
        _add(case, "skipped", result.detail_lines(), message=f"known failure: {result.reason}")
    elif result.outcome == "skip":
        _add(case, "skipped", message=result.reason)
    elif result.outcome == "unexpected-pass":
        output = [f"unexpected pass: {result.reason}", *output]
    if output:
        _add(case, "system-out", output)


def _document(root: Element) -> str:
    for element in (root, *root):
        for total, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"),
                           ("skipped", "skipped")):
            element.set(total, str(sum(1 for _ in element.iter(tag))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "us-ascii").decode()}\n'


def render(report: Report) -> str:
    root = Element("testsuites", name="pmutest")
    suite = _add(root, "testsuite", name="pmutest")
    properties = _add(suite, "properties")
    _add(properties, "property", name="verdict", value=report.verdict)
    for key in PROPERTY_KEYS:
        for text in report.all(key):
            _add(properties, "property", name=key, value=text)
    for result in report.results.values():
        _add_case(suite, result, report.finding_lines(result.name))
    if report.verdict in ("ERROR", "NO-PMU") or (report.exit_code and not report.having("fail")):
        case = _add(suite, "testcase", classname="pmutest", name="verdict")
        _add(case, "error", report.all("no-pmu"), message=f"{report.verdict}: {report.cause}")
    return _document(root)


def render_fleet(fleet: Fleet) -> str:
    """One suite for each group, and one case for each machine."""
    root = Element("testsuites", name="pmutest")
    for group in fleet.groups:
        kind = group.kind
        suite = _add(root, "testsuite", name=f"{kind.cpu}, microcode {kind.microcode}")
        for machine in group.machines:
            case = _add(suite, "testcase", classname=kind.cpu, name=machine)
            if kind.verdict not in ("PASS", "MODEL-PASS"):
                _add(case, "failure" if kind.verdict == "FAIL" else "error", list(kind.failed),
                     message=group.outcome())
    return _document(root)
