"""Deviations, workarounds, steps, events and folded failures, in every format."""
import json
import re
from xml.etree import ElementTree

import pytest

from host.logs import BROKEN, HEALTHY, as_json, log, pmutest
from host.test_formats import NO_PMU, Page, render

FOLLOWS = {"intel.sample.skid": {"follows": "intel.count.instructions"},
           "intel.replay.exact": {"follows": "intel.sample.skid"}}
EVENTS = {"INST_RETIRED:ANY_P": "exact", "L2_MISS": "noisy", "RTM_ABORT": "silent",
          "DIV_BUSY": "faulty"}
RICH = log({**BROKEN, "intel.sample.skid": "fail", "intel.replay.exact": "fail"}, details=FOLLOWS,
           date="2026-01-02T03:04:05", more=[
               "# identity: maker: Acme", "# identity: product: R1", "# identity: serial: S<7>",
               "# deviation: intel.count.alive: counted 1003, not 1000",
               "# workaround: intel: counters are stopped before a write",
               "# step: intel.count.instructions: write IA32_PMC3 0x0",
               *(f"# event: intel: {name}: {kind}: some text" for name, kind in EVENTS.items()),
               "# use: intel: counting: no: intel.count.instructions failed",
               "# use: intel: sampling: yes: its tests passed",
               "# use: intel: record and replay: no: intel.replay.exact failed"])

# The attributes and children that junit-10.xsd of Jenkins's xUnit plugin allows, of those we use.
JENKINS = {
    "testsuites": ("name time tests failures errors", "testsuite"),
    "testsuite": ("name tests failures errors time skipped timestamp hostname",
                  "properties testcase system-out"),
    "properties": ("", "property"), "property": ("name value", ""), "system-out": ("", ""),
    "testcase": ("name time classname", "skipped error failure system-out"),
    **dict.fromkeys(("skipped", "error", "failure"), ("type message", "")),
}


def valid_junit(text):
    root = ElementTree.fromstring(text)
    for element in root.iter():
        attributes, children = map(str.split, JENKINS[element.tag])
        assert set(element.attrib) <= set(attributes), element
        assert {child.tag for child in element} <= set(children), element
        assert re.fullmatch(r"\d+\.\d{3}", element.get("time", "0.000"))
    for suite in root:
        assert {"name", "tests", "failures", "errors"} <= set(suite.attrib)
    return root


@pytest.mark.parametrize("form", ["summary", "junit", "json", "html"])
def test_every_format_shows_them(form):
    text = render(RICH, form)
    text = Page(text).text if form in ("html", "junit") else text
    for shown in ("counted 1003, not 1000", "write IA32_PMC3 0x0", *EVENTS):
        assert shown in text
    assert "stopped before a write" in render(RICH, form) and "Acme" in render(RICH, form)


def test_the_summary_and_the_closing_lines_lead_with_the_fault():
    lead = ("FAIL: 1 fault, in 3 of 4 tests; 1 deviation, 1 workaround\n\n"
            '  1. CPUs 2-3, counter 3: the "slope" # run: of a \\ loop: expected 4000, observed at '
            "least 5.\n     intel.count.instructions, and 2 tests that depend on it\n"
            "     Rule: Each retired instruction adds exactly one to the counter\n"
            "     Repeat: run=intel.count.instructions cpus=2 seed=1\n\n"
            "  Counting: no (1)    Sampling: yes    Record and replay: no (1)\n")
    summary = render(RICH, "summary")
    assert summary.startswith(lead) and "intel: 1 silent\n    RTM_ABORT\n" in summary
    assert lead in pmutest("listen", "--summary", stdin=RICH).stdout


def test_followers_are_folded():
    fault, = as_json(RICH)["faults"]
    assert fault["followers"] == ["intel.sample.skid", "intel.replay.exact"]
    assert render(RICH, "html").count("<article") == 1
    cause, *followers = valid_junit(render(RICH, "junit")).iter("failure")
    assert "followed by intel.replay.exact" in cause.text
    assert [each.get("message") for each in followers] == 2 * ["follows intel.count.instructions"]


def test_failures_that_follow_each_other_are_one_fault():
    circle = {"a.b.c": {"follows": "a.b.d"}, "a.b.d": {"follows": "a.b.c"}}
    assert len(as_json(log(dict.fromkeys(circle, "fail"), details=circle))["faults"]) == 1


def test_every_event_of_several_long_lists_is_kept():
    events = [f"# event: pmu{pmu}: E{n}: exact: 1" for pmu in range(6) for n in range(4096)]
    assert len(as_json(log(more=events))["events"]) == len(events)


@pytest.mark.parametrize("text, tone, said", [
    (log(), "pass", "no fault in 3 tests"),
    (log(more=["# use: intel: counting: no: x"]), "known", "but not fit for counting"),
    (log({**HEALTHY, "intel.a.b": "known"}), "known", "1 known failure"),
    (log(BROKEN) + log(), "known", "1 other bad boot"),
    (log(resumed="intel.a.b: it is tried once more"), "known", "1 resumed test"),
    (log({"model.intel.a.b": "pass"}, "MODEL-PASS"), "model", "no real PMU was tested"),
    (RICH, "fail", "Acme R1, serial S&lt;7&gt;</b></p><p>2026-01-02 03:04:05"),
], ids=["pass", "unfit", "known", "second boot", "resumed", "model", "fail"])
def test_the_top_of_the_page_tells_the_truth(text, tone, said):
    top = re.search("<header.*</header>", render(text, "html"))[0]
    assert f'class="badge {tone}"' in top and said in top


def test_junit_has_the_date_the_host_and_the_times():
    text = RICH.replace("# checksum", "# host: milliseconds: 5 1500 0 0 0\n# checksum")
    suite, = valid_junit(render(text, "junit"))
    assert [suite.get(key) for key in ("timestamp", "hostname", "time")] == [
        "2026-01-02T03:04:05", "Acme R1, serial S<7>", "1.505"]
    assert [case.get("time") for case in suite.iter("testcase")][:2] == ["0.005", "1.500"]


def test_a_junit_error_has_its_cause_in_the_body_too(tmp_path):
    absent = pmutest("report", tmp_path / "absent", "--format", "junit")
    assert absent.returncode == 2
    for text, cause in ((render(NO_PMU, "junit"), "no PMU"), (absent.stdout, "cannot read")):
        error, = valid_junit(text).iter("error")
        assert cause in error.text and cause in error.get("message")


@pytest.mark.parametrize("listed, outcome", [("intel.count.instructions", "known"),
                                             ("intel.count.alive", "fail")])
def test_a_follower_is_known_only_if_its_cause_is(tmp_path, listed, outcome):
    (tmp_path / "xfail").write_text(f"{listed} a reason\n")
    text = log({**BROKEN, "intel.sample.skid": "fail"}, details=FOLLOWS)
    done = pmutest("report", "-", "--xfail", tmp_path / "xfail", "--format", "json", stdin=text)
    outcomes = {test["name"]: test["outcome"] for test in json.loads(done.stdout)["tests"]}
    assert outcomes["intel.sample.skid"] == outcome


def test_stale_expected_failures(tmp_path):
    (tmp_path / "xfail").write_text("intel.count.alive was dead\nintel.gone.* was removed\n")
    words = ["report", "-", "--xfail", tmp_path / "xfail", "--format", "json"]
    done = pmutest(*words, stdin=log())
    assert done.returncode == 0 and done.stderr.endswith("no test of this run: intel.gone.*\n")
    done = pmutest(*words, "--strict-xfail", stdin=log())
    assert done.returncode == 1
    assert json.loads(done.stdout)["faults"][0]["test"] == "intel.count.alive"
