"""The native x86 path, on emulated PMUs that others wrote."""
import pytest

from harness import CORE_PROFILES, boot_reference

LATENCIES = ["", ",x-pmu-skid=20,x-pmu-jitter=60"]


@pytest.mark.parametrize("cpus", [1, 4])
@pytest.mark.parametrize("latency", LATENCIES)
@pytest.mark.parametrize("profile", CORE_PROFILES)
def test_profile_passes(profile, latency, cpus):
    report = boot_reference(profile + latency, cpus=cpus).expect("PASS")
    pmu = profile.split("-")[0]
    assert not report.known
    assert {f"{pmu}.{name}" for name in ("count.instructions", "sample.balance", "sample.nmi",
                                         "program.random", "privilege.user_read")} <= report.passed
    assert f"{pmu}: counting: yes: its tests passed" in report.comments("use")


@pytest.mark.parametrize("profile", ["intel-v4,x-pmu-counters=1", "amd-v2,x-pmu-skid=3000",
                                     "intel-v5,hypervisor=off,x-pmu-ref-tsc=on"])
def test_shuffled_order_on_odd_shapes(profile):
    boot_reference(profile, "order=shuffled seed=5").expect("PASS")
