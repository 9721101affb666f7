"""`report`, for one log and for a folder, read back by independent readers."""
import json
import re
from html.parser import HTMLParser

import junitparser
import pytest

from host.logs import BROKEN, HEALTHY, as_json, log, pmutest

HOSTILE = "<script>alert(1)</script> & ]]> \"q\" 'r'"
NO_PMU = log({}, "NO-PMU", ["Bail out! no PMU"], pmu="", **{"no-pmu": "intel: version 0"})


def render(text, form):
    return pmutest("report", "-", "--format", form, stdin=text).stdout


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def grid_row(page, name):
    row = re.search(rf'<th scope="row">(?:<a [^>]*>)?{name}<.*', page)[0]
    return re.findall(r'<td class="([\w-]+)"', row)[:-1]


@pytest.mark.parametrize("form", ["summary", "junit", "json", "html"])
def test_every_format_exits_with_the_verdict(form):
    logs = [log(), log({"model.intel.a.b": "pass"}, "MODEL-PASS"), log(BROKEN), NO_PMU, log()[:-9]]
    assert [pmutest("report", "-", "--format", form, stdin=text).returncode
            for text in logs] == [0, 0, 1, 3, 4]


def test_summary():
    text = render(log(BROKEN), "summary")
    assert "observed: at least 5" in text and "no pebs: intel.pebs.records" in text
    assert text.endswith("Result: FAIL: 2 passed, 1 failed, 0 known, 1 skipped\n")


def test_junit():
    text = log({**BROKEN, "intel.a.b": "known", "intel.a.c": "xpass"}, cpu=HOSTILE)
    suite, = junitparser.JUnitXml.fromstring(render(text, "junit").encode())
    assert (suite.tests, suite.failures, suite.errors, suite.skipped) == (6, 1, 0, 2)
    failed, = [case for case in suite if not case.is_passed and not case.is_skipped]
    assert failed.name == "intel.count.instructions" and "PERFEVTSEL3" in failed.result[0].text
    assert {each.name: each.value for each in suite.properties()}["cpu"] == HOSTILE


@pytest.mark.parametrize("text", [NO_PMU, log()[:-9], ""])
def test_junit_is_never_green_without_a_pass(text):
    suite, = junitparser.JUnitXml.fromstring(render(text, "junit").encode())
    assert suite.errors == 1


def test_html_shows_the_grid_histograms_and_timelines():
    page = render(log(BROKEN), "html")
    assert grid_row(page, "intel.count.instructions") == 2 * ["pass"] + 2 * ["fail"] + 4 * ["pass"]
    assert grid_row(page, "intel.pebs.records") == 8 * ["skip"]
    assert re.findall(r'style="width:([\d.]+)%', page) == ["15.0", "100.0", "45.0"]
    assert re.findall("<li>(.*)</li>", page) == ["armed", "NMI"]


def test_html_groups_the_cpus_of_a_large_machine():
    page = render(log(BROKEN, pmu="intel cpus=0-511"), "html")
    assert re.findall(r'scope="col">([^<]*)', page) == ["0-1,4-7", "2-3", "8-511"]


def test_html_keeps_text_as_text_and_needs_no_other_file():
    name = 'a.b."><img/src=x>'
    page = Page(render(log({name: "fail"}, machine=HOSTILE, more=[
        f"# {key}: {name}: {HOSTILE}: 1=2" for key in ("fact", "histogram", "timeline")]), "html"))
    assert HOSTILE in page.text and name in page.text
    assert not {"script", "img", "link"} & {tag for tag, _ in page.tags}
    assert all(attributes.get("href", "#")[0] == "#" for _, attributes in page.tags)


def test_expected_failures(tmp_path):
    listed = tmp_path / "xfail"
    listed.write_text("# comment\n\nintel.count.*  loses counts\r\n", encoding="utf-16")
    document = as_json(log(BROKEN), "--xfail", listed)
    assert document["verdict"] == "PASS"
    assert [(test["outcome"], test["reason"]) for test in document["tests"][:2]] == [
        ("unexpected-pass", "loses counts"), ("known", "loses counts")]
    for text, verdict in ((log({**BROKEN, "intel.a.b": "fail"}), "FAIL"),
                          (log(BROKEN)[:-9], "ERROR"), (log({"intel.count.a": "fail"}), "ERROR")):
        assert as_json(text, "--xfail", listed)["verdict"] == verdict


def test_expected_failures_ignore_letter_case_as_the_kernel_does(tmp_path):
    (tmp_path / "xfail").write_text("Intel.Count.* loses counts\n")
    assert as_json(log(BROKEN), "--xfail", tmp_path / "xfail")["verdict"] == "PASS"


@pytest.mark.parametrize("line, cause", [("intel.a.b", "give a reason"), ("a,b why", "no test")])
def test_a_bad_expected_failure_is_named(tmp_path, line, cause):
    (tmp_path / "xfail").write_text(f"# comment\n{line}\n")
    done = pmutest("report", "-", "--xfail", tmp_path / "xfail", stdin=log())
    assert done.returncode == 2 and "xfail:2: " in done.stderr and cause in done.stderr


@pytest.fixture
def rack(tmp_path):
    logs = {f"node{n}": log() for n in range(5)}
    logs.update({"amd": log(cpu="AMD"), "bad": log(BROKEN), "old": log(microcode="0x0"),
                 "quiet": log({**HEALTHY, "intel.sample.skid": "skip"})})
    for name, text in logs.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_a_folder_points_at_the_odd_ones_out(rack):
    done = pmutest("report", rack, "--format", "json")
    assert done.returncode == 1
    assert {group["machines"][0]: group["oddities"] for group in json.loads(done.stdout)["groups"]
            } == {"amd": ["CPU AMD, not GenuineIntel family 0x6"],
                  "node0": [], "old": ["microcode 0x0, not 0x1"],
                  "bad": ["FAIL, not PASS", "fails intel.count.instructions"],
                  "quiet": ["does not run intel.sample.skid"]}
    assert "bad: FAIL, not PASS" in pmutest("report", rack).stdout


def test_a_silent_machine_makes_the_folder_an_error(rack):
    (rack / "row2").mkdir()
    (rack / "row2" / "<b>\x1b[2J").touch()
    outputs = {form: pmutest("report", rack, "--format", form)
               for form in ("summary", "junit", "html")}
    assert all(done.returncode == 4 and "\x1b" not in done.stdout for done in outputs.values())
    xml = junitparser.JUnitXml.fromstring(outputs["junit"].stdout.encode())
    assert (xml.tests, xml.failures, xml.errors) == (10, 1, 1)
    assert "row2/<b>" in Page(outputs["html"].stdout).text


def test_an_empty_folder_is_an_error(tmp_path):
    assert pmutest("report", tmp_path).returncode == 4
