"""A real report of format 1, which every release must read. Never edit or regenerate it."""
from pathlib import Path

import pytest

from host.logs import as_json, pmutest

FIXTURE = Path(__file__).with_name("format-1.tap")


def test_every_part_is_read():
    document = as_json(FIXTURE.read_bytes())
    tests = {test["name"]: test for test in document["tests"]}
    assert (document["verdict"], document["intact"]) == ("FAIL", True)
    assert document["counts"] == {"passed": 8, "failed": 1, "known": 1, "skipped": 1}
    assert {pmu["name"]: pmu["features"].get("counters") for pmu in document["pmus"]}["amd"] == 6

    failed = tests["model.intel.count.cycles"]
    assert [failed["details"][key] for key in ("expected", "observed", "cpu", "counter")] == [
        "at least 1", 0, 1, 6]
    assert failed["registers"]["IA32_PERF_CAPABILITIES"] == "0x000000000000743f"
    assert tests["model.amd.count.cycles"]["reason"] == "its fault is switched on"
    assert tests["amd.count.alive"]["outcome"] == "unexpected-pass"
    assert tests["amd.sample.skid"]["findings"]["histogram"][0].endswith("16-31=43 32-63=17")
    assert len(tests["model.ibs.race.protocol_a"]["findings"]["timeline"]) == 7


@pytest.mark.parametrize("form", ["summary", "junit", "html"])
def test_it_is_rendered(form):
    done = pmutest("report", FIXTURE, "--format", form)
    assert done.returncode == 1 and "CPU 1 of 0-1; counter 6" in done.stdout


def test_it_can_be_compared_and_explained():
    assert pmutest("diff", FIXTURE, FIXTURE).returncode == 0
    done = pmutest("explain", "count.cycles", "--arch", "x86_64", "--log", FIXTURE)
    assert "in the log: fail" in done.stdout and "counter: 6" in done.stdout
