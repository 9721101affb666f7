import pytest

from host.logs import BROKEN, HEALTHY, log, pmutest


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
