"""`report` on a folder names the odd machine first."""
import json
import random
import re

import pytest

from host.logs import BROKEN, HEALTHY, log, pmutest
from host.test_findings import valid_junit
from host.test_reading import read
from pmutest_host.fleet import gather
from pmutest_host.formats import html, summary

KNOWN = {**HEALTHY, "intel.count.instructions": "known"}


def machine(rng, serial, tests=HEALTHY, dead=None, rate=100_000, skid=20, event="exact: 4000",
            more=(), **header):
    """Its measurements scatter as a healthy machine's do, and now and then its microcode is old."""
    failed_on = f"CPUs 0-7 of 0-7; counters {dead or rng.randrange(8)} of 0-7"
    low = skid * rng.choice((1, 2))
    return log(tests, details={"intel.count.instructions": {"failed_on": failed_on}}, more=[
        f"# identity: serial: {serial}", f"# event: intel: DIV: {event}",
        f"# event: intel: RARE: {rng.choice(('noisy', 'silent'))}: a few",
        f"# fact: intel.sample.skid: rate: {int(rate * rng.uniform(.6, 1.5))} samples a second",
        f"# fact: intel.sample.skid: wraps: {rng.randrange(9999)}",
        f"# histogram: intel.sample.skid: skid in branches: {low}-{2 * low}=9", *more],
        **{"microcode": "0x0" if serial == "S3" else "0x1", **header})


@pytest.mark.parametrize("usual, odd, said", [
    ({}, {"cpus": "0-6"}, "7 CPUs, not 8"),
    ({}, {"pmu": "intel cpus=0-7 version=2 counters=7"}, "intel counters=7, not intel counters=8"),
    ({}, {"cpu": "AMD"}, "CPU AMD, not Genuine"),
    ({}, {"tests": KNOWN}, "fails intel.count.instructions"),
    ({"tests": BROKEN}, {"tests": BROKEN, "dead": "0-7"}, "every counter, not on every CPU, 1 c"),
    ({}, {"rate": 5000}, "samples a second, not"),
    ({}, {"skid": 3000}, "skid in branches: median"),
    ({}, {"event": "silent: never moved"}, "intel event DIV is silent, not exact"),
    ({}, {"event": "noisy: 4000 to 4100"}, "intel event DIV is noisy, not exact"),
    ({}, {"event": "exact: 8000"}, "intel event DIV counts differently"),
    ({}, {"more": ["# deviation: intel.count.alive: 3 more"]}, "deviates in intel.count.alive"),
    ({}, {"more": ["# workaround: intel: slow writes"]}, "the workaround intel: slow writes"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_the_odd_one_of_200_is_named_first_and_alone(usual, odd, said):
    rng = random.Random(1)
    fleet = gather((f"{n}.log", read(machine(rng, f"S{n}", **(odd if n == 137 else usual))))
                   for n in range(200))
    assert [group.machines for group in fleet.odd_groups()] == [["137.log"], ["3.log"]]
    first = summary.render_fleet(fleet).splitlines()[3]
    assert first.startswith("  137.log (Test PC, serial S137): ") and said in first


def test_an_event_that_was_noisy_by_luck_does_not_come_first():
    rng, odd = random.Random(1), {1: {"event": "noisy: 4000 to 4001"}, 8: {"cpus": "0-3"}}
    fleet = gather((f"{n}", read(machine(rng, f"N{n}", **odd.get(n, {})))) for n in range(50))
    assert [group.machines for group in fleet.odd_groups()] == [["8"], ["1"]]


def test_the_page_links_to_a_machines_values_and_registers():
    page = html.render_fleet(gather((f"{n}.log", read(log(BROKEN if n == 2 else HEALTHY)))
                                    for n in range(4)))
    anchor, name = re.search(r'<a href="#([^"]*)">([^<]*)', page).groups()
    linked = page.partition(f'id="{anchor}"')[2].partition('id="machine')[0]
    assert name == "2.log" and "IA32_PERFEVTSEL3" in linked and "at least 5" in linked


@pytest.mark.parametrize("text, cause", [
    (log({"model.intel.a.b": "pass"}, "MODEL-PASS"), "only models"),
    (log({"model.intel.a.b": "fail"}), "only models"),
    (log({}, "MODEL-PASS", ["# test: a.b.c: a rule"]), "is a list"), (None, "leads to no file")],
    ids=["model", "failing model", "list", "link"])
def test_what_tests_no_machine_is_an_error(tmp_path, text, cause):
    (tmp_path / "good").write_text(log())
    if text:
        (tmp_path / "odd").write_text(text)
    else:
        (tmp_path / "odd").symlink_to("absent")
    done = pmutest("report", tmp_path)
    assert done.returncode == 4 and re.search(f"odd: .*{cause}", done.stdout)


def test_a_linked_folder_is_read_once(tmp_path):
    for name in ("rack", "row"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "log").write_text(log(BROKEN if name == "row" else HEALTHY))
    (tmp_path / "rack/row").symlink_to("../row")
    (tmp_path / "rack/self").symlink_to(".")
    done = pmutest("report", tmp_path / "rack", "--format", "json")
    assert json.loads(done.stdout)["counts"] == {"FAIL": 1, "PASS": 1}


def test_diff_matches_two_folders_by_identity_and_then_by_name(tmp_path):
    logs = {"old/1": log(identity="serial: A"), "old/2": log(identity="serial: B"),
            "new/2": log(BROKEN, identity="serial: A"), "new/1": log(identity="serial: B"),
            "old/plain": log(), "new/plain": log(), "old/gone": log(), "new/added": log()}
    for name, text in logs.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    done = {form: pmutest("diff", tmp_path / "old", tmp_path / "new", "--format", form)
            for form in ("summary", "json", "junit", "html")}
    assert all(each.returncode == 1 and "serial A" in each.stdout for each in done.values())
    assert {each["machine"]: [change["kind"] for change in each["changes"]]
            for each in json.loads(done["json"].stdout)["machines"]} == {
        "2 (Test PC, serial A)": ["New failures"], "1 (Test PC, serial B)": [], "plain": [],
        "gone": ["Missing machine"], "added": ["New machine"]}
    assert valid_junit(done["junit"].stdout).get("failures") == "2"
    valid_junit(pmutest("report", tmp_path, "--format", "junit").stdout)
