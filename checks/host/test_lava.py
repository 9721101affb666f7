"""The LAVA job: LAVA's own schema, and its patterns driven as LAVA's monitor drives them."""
import os
import re
import subprocess

import pytest
import yaml

from host.logs import BROKEN, log
from harness import ROOT

JOB = ROOT / "tools" / "lava" / "qemu-job.yaml"
SCHEMA = "/usr/share/lava-common/lava-schema.py"


@pytest.mark.skipif(not os.path.exists(SCHEMA), reason="Debian 13 has no lava-common")
def test_schema():
    subprocess.run(["/usr/bin/python3", SCHEMA, "job", "--strict", JOB], check=True)


def monitored(text, step):
    """The earliest match wins, and text arrives `step` characters at a time."""
    seen, results = "", {}

    def expect(*patterns):
        nonlocal seen, text
        while not (found := [m for p in patterns if (m := re.search(p, seen, re.DOTALL))]):
            assert text, "LAVA would wait until its time-out"
            seen, text = seen + text[:step], text[step:]
        first = min(found, key=re.Match.start)
        seen = seen[first.end():]
        return first.groupdict()

    for monitor in yaml.safe_load(JOB.read_text())["actions"][-1]["test"]["monitors"]:
        expect(monitor["start"])
        while match := expect(monitor["end"], monitor["pattern"]):
            results[match["test_case_id"]] = monitor["fixupdict"][match["result"]]
    return results


@pytest.mark.parametrize("step", [1, 7, 9999])
@pytest.mark.parametrize("verdict, result", [
    ("PASS", "pass"), ("MODEL-PASS", "skip"), ("FAIL", "fail"), ("NO-PMU", "fail"),
    ("ERROR", "fail")])
def test_results(step, verdict, result):
    text = log({**BROKEN, "a.b.known": "known", "a.b.fixed": "xpass"}, verdict)
    assert monitored(text.replace("\n", "\r\n"), step) == {
        "intel.count.alive": "pass", "intel.count.instructions": "fail",
        "intel.sample.skid": "pass", "intel.pebs.records": "skip", "a.b.known": "skip",
        "a.b.fixed": "pass", "result": result}
