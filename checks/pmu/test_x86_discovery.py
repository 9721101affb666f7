"""The x86 drivers' probes, built for the host, on CPUID values that real parts have."""
import pytest

from pmu.cpuid_dumps import cpus_in, linux, probe

BIG, SMALL = 0x40000000, 0x20000000
OVERCOUNTS = {"atom-instructions", "atom-branches"}
SIX_AND_THREE = (0x07300605, 0, 0x7, 0x8603)


def intel(model, leaf_a, core=0, hybrid=False, leaf_23=None, guest=False):
    cpu = {(0, 0): (0x23, 0x756e6547, 0x6c65746e, 0x49656e69),
           (1, 0): (0x600 | model % 16 << 4 | model // 16 << 16, 0, guest << 31, 0),
           (7, 0): (1, 0, 0, hybrid << 15), (0xa, 0): leaf_a, (0x1a, 0): (core, 0, 0, 0),
           (0x80000000, 0): (0x80000008, 0, 0, 0), (0x80000001, 0): (0, 0, 0, 1 << 29)}
    if leaf_23:
        general, fixed, events = leaf_23
        cpu |= {(7, 1): (1 << 8, 0, 0, 0), (0x23, 0): (0xb, 0, 0, 0),
                (0x23, 1): (general, fixed, 0, 0), (0x23, 3): (events, 0, 0, 0)}
    return cpu


def found(cpu):
    return probe([cpu])[0]["intel"]


@pytest.mark.parametrize("cpu, general, fixed", [
    (intel(0x0f, (0x07280202, 0, 0, 0)), 0x3, 0x7),
    (intel(0x0f, (0x07280202, 0, 0, 0), guest=True), 0x3, 0),
    (intel(0x1c, (0x07280203, 0, 0, 0x2501)), 0x3, 0x7),
    (intel(0x97, SIX_AND_THREE, BIG | 1, hybrid=True), 0xff, 0xf),
    (intel(0x97, SIX_AND_THREE, SMALL | 1, hybrid=True), 0x3f, 0x7),
    (intel(0x97, (0x08300805, 0, 0xf, 0x8604), BIG | 1, hybrid=True), 0xff, 0xf),
    (intel(0x8a, (0x07300405, 4, 0x7, 0x8603), BIG, hybrid=True), 0xf, 0x7),
    (intel(0xc5, (0x07300805, 0, 0x7, 0x8603), BIG | 3, True, (0x3ff, 0xf, 0x1dff)), 0x3ff, 0xf),
    (intel(0xbd, (0x0d300806, 0x280, 0x7, 0x8603), SMALL | 3, True, (0xff, 0x77, 0x1f7f)),
     0xff, 0x77),
])
def test_counters_are_those_that_linux_finds(cpu, general, fixed):
    assert found(cpu)["counters"] == linux(cpu)["intel"] == general | fixed << 32
    assert set(found(cpu)["widths"]) == {cpu[0xa, 0][0] >> 16 & 0xff}


@pytest.mark.parametrize("events, has_slots", [(0xdff, True), (0x7f, False)])
def test_leaf_23_gives_each_core_its_own_events(events, has_slots):
    cpu = intel(0xaa, (0x07300805, 0, 0x7, 0x8603), BIG | 2, True, (0xff, 0xf, events))
    assert ("slots" in found(cpu)["events"]) == has_slots


@pytest.mark.parametrize("model, core, errata", [
    (190, 0, OVERCOUNTS),
    (182, 0, OVERCOUNTS),
    (0xaa, SMALL | 2, OVERCOUNTS),
    (0xaa, BIG | 2, set()),
    (0xc5, SMALL | 2, OVERCOUNTS),
    (0xc5, SMALL | 3, {"atom-instructions"}),
    (0xfe, SMALL | 9, set()),
])
def test_errata_follow_the_kind_of_core(model, core, errata):
    assert set(found(intel(model, SIX_AND_THREE, core))["errata"]) == errata


def test_a_dump_is_split_into_cpus_and_subleaves():
    text = 2 * ("CPUID 00000000: 00000023-00000001-00000002-00000003 [Vendor]\r\n"
                "CPUID 00000023: 0000000B-00000000-00000000-00000000 [SL 00]\r\n"
                "CPUID 00000023: 0000007F-00000000-00000000-00000000 [SL 03]\r\n")
    assert cpus_in(text) == 2 * [{(0, 0): (0x23, 1, 2, 3), (0x23, 0): (0xb, 0, 0, 0),
                                  (0x23, 3): (0x7f, 0, 0, 0)}]
