import pytest

from host.logs import BROKEN, HEALTHY, log, pmutest
from host.test_reading import read
from pmutest_host.compare import compare


@pytest.mark.parametrize("old, new, code, shown", [
    (log(), log(), 0, "no change"),
    (log(), log(BROKEN), 1, "New failures (1):\n  intel.count.instructions"),
    (log(BROKEN), log(), 0, "Fixed (1):\n  intel.count.instructions"),
    (log(BROKEN), log(BROKEN), 0, "Still failing"),
    (log(), log({**HEALTHY, "intel.sample.skid": "skip"}), 1, "Stopped running (1)"),
    (log(), log({"intel.count.alive": "pass"}), 1, "Stopped running (2)"),
    (log(), log({**HEALTHY, "intel.pebs.records": "pass"}), 0, "Started running"),
    (log(), log({**HEALTHY, "intel.sample.skid": "xpass"}), 0, "Unexpected passes"),
    (log(), log(pmu="intel cpus=0-7 version=2 counters=4"), 1, "counters: 8 -> 4"),
    (log(), log(pmu="intel cpus=0-7 version=2 counters=8 pebs=1"), 0, "pebs: absent -> 1"),
    (log(), log(cpus="0-3"), 1, "cpus: 0-7 -> 0-3"),
    (log(), log(microcode="0x2"), 0, "microcode: 0x1 -> 0x2"),
    (log(), log({}, "NO-PMU", pmu=""), 1, "the PMU is gone"),
    (log(), log()[:-9], 4, "cannot be compared"),
], ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "")
def test_diff(tmp_path, old, new, code, shown):
    (tmp_path / "old").write_text(old)
    done = pmutest("diff", tmp_path / "old", "-", stdin=new)
    assert done.returncode == code and shown in done.stdout + done.stderr


def test_an_expected_failure_is_no_regression(tmp_path):
    (tmp_path / "old").write_text(log())
    (tmp_path / "xfail").write_text("*.instructions ticket 7\n")
    done = pmutest("diff", tmp_path / "old", "-", "--xfail", tmp_path / "xfail", stdin=log(BROKEN))
    assert done.returncode == 0 and "intel.count.instructions: ticket 7" in done.stdout


def dead(counters, cpus="0 of 0", outcome="fail"):
    failed_on = f"CPUs {cpus}; counters {counters} of 0-7"
    return log({**HEALTHY, "intel.count.instructions": outcome},
               details={"intel.count.instructions": {"failed_on": failed_on}})


def line(text):
    return log(more=[f"# {text}"])


RATE = "fact: a.b.c: rate: {} samples a second, down to a period of 64"
SKID = "histogram: a.b.c: skid in branches: {}"
FOLLOWED = log({**BROKEN, "intel.sample.skid": "fail"},
               details={"intel.sample.skid": {"follows": "intel.count.instructions"}})


@pytest.mark.parametrize("old, new, code, kinds", [
    (dead("3"), dead("0-7"), 1, ["Failing more widely"]),
    (dead("3", outcome="known"), dead("0-7", outcome="known"), 1, ["Failing more widely"]),
    (dead("3", "0 of 0-1"), dead("3", "0-1 of 0-1"), 1, ["Failing more widely"]),
    (dead("3"), dead("3", "0-1 of 0-1"), 0, ["Still failing"]),
    (dead("3", outcome="known"), dead("3"), 1, ["Still failing", "Worse verdict"]),
    (log(BROKEN), log({**BROKEN, "intel.pebs.records": "fail"}), 0,
     ["Still failing", "Failing, and not run before"]),
    (log(), log({**HEALTHY, "intel.pebs.records": "fail"}), 1,
     ["Failing, and not run before", "Worse verdict"]),
    (log(), FOLLOWED, 1, ["New failures"]),
    (log(), line("deviation: intel.count.alive: 3 more"), 0, ["New deviations"]),
    (log(), line("workaround: intel: slow writes"), 0, ["New workarounds"]),
    (line("event: p: E: exact: 1"), line("event: p: E: silent: 0"), 1, ["Worse events"]),
    (line("event: p: E: exact: 1"), line("event: p: E: noisy: 1 to 2"), 1, ["Worse events"]),
    (line("event: p: E: noisy: 0 to 1"), line("event: p: E: silent: 0"), 0, ["Changed events"]),
    (line("event: p: E: exact: by a; 1"), line("event: p: E: exact: by a, b; 1"), 0, []),
    (line("event: p: E: exact: by a; 1"), line("event: p: E: exact: by a; 2"), 0,
     ["Changed events"]),
    (line(RATE.format(114450)), line(RATE.format(9207)), 0, ["Worse measurements"]),
    (line(RATE.format(9207)), line(RATE.format(114450)), 0, ["Better measurements"]),
    (line(RATE.format(114450)), line(RATE.format(55000)), 0, []),
    (line(SKID.format("0=72")), line(SKID.format("2048-4095=72")), 0, ["Worse measurements"]),
    (line(SKID.format("0=72")), line(SKID.format("8-15=70 2048-4095=2")), 0, []),
], ids=range(20))
def test_kinds_of_change(old, new, code, kinds):
    comparison = compare("machine", read(old), read(new))
    assert (comparison.exit_code, [change.kind for change in comparison.changes]) == (code, kinds)


def test_two_boots_of_one_log(tmp_path):
    (tmp_path / "log").write_text(log() + log(BROKEN))
    assert [pmutest("diff", tmp_path / "log", tmp_path / "log", "--boot", boots).returncode
            for boots in ("1,2", "2,1", "1")] == [1, 0, 0]
