"""pmutest events, on libpfm4 and on made-up files in each vendor's format."""
import json
import os

import pytest

from host.logs import pmutest

on_x86 = pytest.mark.skipif(os.uname().machine != "x86_64", reason="libpfm4 has the host's PMUs")


def listed(*sources):
    done = pmutest("events", *sources)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def write(path, content, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding)
    return path


@on_x86
def test_libpfm_keeps_codes_limits_and_extra_registers():
    lines = listed("icx")
    assert lines[0] == "pmutest events 1"
    assert {"cpu GenuineIntel family 0x6 model 0x6a *", "event BR_INST_RETIRED.COND 0x11c4",
            "event MEM_INST_RETIRED.ALL_LOADS 0x81d0 counters=0-3",
            "event UNHALTED_REFERENCE_CYCLES 0x0300 counters=34",
            "relation LONGEST_LAT_CACHE.MISS <= LONGEST_LAT_CACHE.REFERENCES"} <= set(lines)
    assert any("0x01b7 counters=0-3 msr=0x1a6:" in line for line in lines)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_intel_file_alone(tmp_path, encoding):
    source = write(tmp_path / "goldmont_core.json", {"Events": [
        {"EventName": "A.B", "EventCode": "0xB7, 0xBB", "UMask": "0x01", "Counter": "0,1,3",
         "CounterMask": "10", "Invert": "1", "MSRIndex": "0x1a6,0x1a7", "MSRValue": "0x10001"},
        {"EventName": "FIXED", "EventCode": "0x00", "UMask": "0x02", "Counter": "Fixed counter 1"},
        {"EventName": "BOTH", "EventCode": "0x3c", "UMask": "0", "AnyThread": "1"},
        {"EventName": "BAD\nevent X 1", "EventCode": "0x3c", "UMask": "0"},
    ]}, encoding)
    assert listed(source)[2:] == [
        "cpu GenuineIntel family 0x6 model 0x5c *", "cpu GenuineIntel family 0x6 model 0x5f *",
        "event A.B 0xa8001b7 counters=0-1,3 msr=0x1a6:0x10001", "event FIXED 0x0200 counters=33",
        "# Left out: BOTH: it counts the other thread of the core too",
        "# Left out: BAD\\nevent X 1: the name is too long, or has characters that a list cannot "
        "hold"]


def test_linux_for_amd_where_the_first_row_of_the_map_holds(tmp_path):
    write(tmp_path / "mapfile.csv", "AuthenticAMD-25-[[:xdigit:]],v1,old,core\n"
                                    "AuthenticAMD-25-1?[[:xdigit:]],v1,new,core\n")
    write(tmp_path / "new/core.json", [
        {"EventName": "wide", "EventCode": "0x1d0", "UMask": "0x2"},
        {"EventName": "l3", "EventCode": "0x4", "Unit": "L3PMC"},
        {"MetricName": "ipc", "MetricExpr": "a / b"}])
    assert listed(tmp_path / "new")[2:] == [
        "cpu AuthenticAMD family 0x19 model 0x1? *", "event wide 0x1000002d0",
        "# Left out: l3: it is not an event of the core",
        "# Left out: ipc: it is a metric, not an event"]


@pytest.mark.parametrize("row, cpu", [
    ("0x00000000410fd030", "*MIDR 0x41??d03?*"),
    ("0x489-0x8000000000000007-0x[[:xdigit:]]+", "*mvendorid 0x489 *marchid 0x8000000000000007 *"),
])
def test_linux_with_the_architectures_common_events(tmp_path, row, cpu):
    write(tmp_path / "mapfile.csv", f"# A comment\n{row},v1,maker/part,core\n")
    write(tmp_path / "common.json", [{"EventName": "COMMON", "EventCode": "0x08"}])
    write(tmp_path / "maker/part/all.json", [{"ArchStdEvent": "common"},
                                             {"EventName": "OWN", "EventCode": "0x4001"}])
    assert listed(tmp_path / "maker/part")[2:] == [
        f"cpu {cpu}", "event COMMON 0x0008", "event OWN 0x4001"]


def test_an_arm_file(tmp_path):
    source = write(tmp_path / "a.json", {"cpuid": "0x41d07", "events": [
        {"code": 0, "name": "SW_INCR"}, {"code": 192}]})
    assert listed(source)[2:] == ["cpu *MIDR 0x41??d07?*", "event SW_INCR 0x0000",
                                  "event 0x00c0 0x00c0"]


@pytest.mark.parametrize("content, cause", [("{", "is not JSON"), ("[]", "has no event"),
                                            (None, "cannot read")])
def test_bad_files(tmp_path, content, cause):
    source = tmp_path / "a.json"
    done = pmutest("events", write(source, content) if content else source)
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


def test_an_unknown_pmu_lists_the_known_ones():
    done = pmutest("events", "nonesuch")
    assert done.returncode == 2 and "no core PMU" in done.stderr


def test_run_attaches_the_list(tmp_path):
    source = write(tmp_path / "list", "pmutest events 1\r\nevent BRANCHES 0xc4\r\n", "utf-16")
    words = "run", "--arch", "x86_64", "--accel", "tcg", "pmu=model", "run=model.knc.event.*"
    done = pmutest(*words, "--events", source)
    assert "# event: model.knc: BRANCHES: silent" in done.stdout
    done = pmutest(*words, "--events", write(source, "run=*\n"))
    assert done.returncode == 2 and "pmutest events 1" in done.stderr
