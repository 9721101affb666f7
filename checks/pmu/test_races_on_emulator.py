"""The IBS races and the status loop, natively, on the x86 reference machine."""
import re

import pytest

from harness import boot_reference

LATENCIES = {"none": "", "fixed": ",x-pmu-skid=200", "random": ",x-pmu-skid=20,x-pmu-jitter=300"}
NATIVE_LOOP_TESTS = 9


def facts(report, test):
    return [line.split(": ", 1)[1] for line in report.comments("fact") if line.startswith(test)]


def caught(report):
    return set(re.findall(r"protocol (\w) was caught", " ".join(facts(report, "ibs.race.racy"))))


@pytest.mark.parametrize("latency", LATENCIES)
@pytest.mark.parametrize("profile", ["amd-core", "amd-v2"])
def test_ibs_window_is_hit_and_racy_protocols_are_caught(profile, latency):
    report = boot_reference(profile + LATENCIES[latency], "run=ibs.*", cpus=2).expect("PASS")
    assert set(report.skipped) == {"ibs.sample.l3_filter"} and not report.known
    hits = dict(fact.rsplit(": ", 1) for fact in facts(report, "ibs.race.stop_window"))
    for unit in "fetch", "op":
        assert int(hits[f"{unit} samples served inside the stop"]) > 0
        assert (int(hits[f"{unit} samples wiped, with a late NMI"]) > 0) == (latency != "none")
    # C and M go wrong only if an NMI is late, and C's window is a few instructions wide.
    wanted = set("AB" if latency == "none" else "ABCM")
    missed = wanted - caught(report)
    for seed in range(2, 5):
        if missed:
            missed -= caught(boot_reference(profile + LATENCIES[latency],
                                            f"run=ibs.race.racy_protocols seed={seed}"))
    assert not missed


@pytest.mark.parametrize("latency", LATENCIES)
def test_knc_passes_every_test(latency):
    report = boot_reference("knc" + LATENCIES[latency], "run=knc.*").expect("PASS")
    assert len([name for name in report.passed if ".loop." in name]) == NATIVE_LOOP_TESTS
    assert "knc.count.instructions" in report.passed


@pytest.mark.parametrize("profile", ["intel-v2", "intel-v5" + LATENCIES["random"]])
def test_intel_shares_the_loop_tests(profile):
    assert len(boot_reference(profile, "run=*.loop.*").expect("PASS").passed) == NATIVE_LOOP_TESTS


@pytest.mark.parametrize("profile, tests", [("amd-v2", "ibs.*"), ("knc", "knc.loop.*")])
def test_unknown_nmis_can_be_avoided(profile, tests):
    report = boot_reference(profile + LATENCIES["random"], f"run={tests} unknown-nmi=avoid")
    report.expect("PASS")
    assert len([reason for reason in report.skipped.values() if "unknown-nmi" in reason]) == 2
    assert [line for line in report.comments("note") if " 0 unknown" in line]
