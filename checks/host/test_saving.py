"""What `run` and `listen` write: --log, and a standard output that misbehaves."""
import fcntl
import os
import select
import shlex
import signal
import subprocess
import time

import pytest

from host.logs import TOOL, as_json, log, pmutest
from host.test_following import CUT, assert_gone, run_words
from host.test_reading import read


@pytest.mark.parametrize("words", [
    ["run", "--qemu", ""], ["run", "--kernel="], ["run", "--log", ""], ["run", "--cpu", " "],
    ["run", "--firmware", ""], ["listen", "--log", ""], ["list", "--qemu", ""],
    ["report", "-", "--xfail", ""]], ids=" ".join)
def test_an_empty_value_is_wrong_usage(words):
    done = pmutest(*words)
    assert done.returncode == 2 and "was given an empty value" in done.stderr


@pytest.mark.parametrize("words, cause", [
    (["--kernel", "/absent"], "/absent"), (["--qemu", ""], "empty"), (["--bogus"], "ended before")])
def test_yesterdays_log_does_not_outlive_a_run_that_ends_early(tmp_path, words, cause):
    (tmp_path / "saved").write_text(log())
    assert pmutest("run", *words, "--log", tmp_path / "saved").returncode == 2
    report = read((tmp_path / "saved").read_text())
    assert report.verdict == "ERROR" and cause in report.cause


@pytest.mark.parametrize("command, code", [
    ("run --xfail input", 2), ("run --kernel=input", 2), ("listen <input", 2), ("listen input", 2),
    ("run --dry-run --arch arm64", 0)])
def test_the_log_never_overwrites_an_input(tmp_path, command, code):
    (tmp_path / "input").write_text("a.b.c why\n")
    os.link(tmp_path / "input", tmp_path / "alias")
    done = subprocess.run(f"{shlex.quote(str(TOOL))} {command} --log alias", shell=True,
                          cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode == code and (tmp_path / "input").read_text() == "a.b.c why\n"


def test_a_log_named_dash_is_standard_output(tmp_path):
    assert pmutest("listen", "--log", "-", stdin=log(), cwd=tmp_path).stdout == log()
    assert not list(tmp_path.iterdir())


def test_the_firmwares_last_words_are_kept(tmp_path):
    text = CUT + "!!!! X64 Exception Type - 0D\nRIP - 0000000000101234\n"
    done = pmutest(*run_words(tmp_path, text, "cat log; exec sleep 600"), "--idle-timeout", 2)
    assert "Exception Type" in done.stderr and "silent" not in done.stderr
    for captured in (text, done.stdout, pmutest("listen", stdin=text).stdout):
        assert "RIP - 0000000000101234" in pmutest("report", "-", stdin=captured).stdout


def test_the_command_and_the_times_are_recorded(tmp_path):
    long = "run=" + ", ".join(f"intel.count.case_{n}" for n in range(200))
    body = "sed /^ok.2/Q log; read -t .3; sed -n '/^ok.2/,$p' log"
    done = pmutest(*run_words(tmp_path, log(), body), long)
    report = read(done.stdout)
    assert long in report.host("command")[0] and max(map(len, done.stdout.split("\n"))) <= 1000
    assert list(report.seconds()) == list(report.results) and report.date()


def test_a_skip_entry_has_a_result_line_and_a_stale_one_a_warning(tmp_path):
    (tmp_path / "xfail").write_text("*.count.cycles SKIP it hangs\n*.count.gone SKIP it did too\n")
    done = pmutest("run", "--arch", "x86_64", "--accel", "tcg", "--xfail", tmp_path / "xfail",
                   "pmu=model", "run=model.intel.count.alive,model.intel.count.cycles")
    assert done.returncode == 0 and done.stderr.endswith("no test of this run: *.count.gone\n")
    assert "ok 2 - model.intel.count.cycles # SKIP" in done.stdout
    assert as_json(done.stdout)["tests"][1]["reason"].endswith("it hangs")


@pytest.mark.parametrize("number", [None, signal.SIGTERM, signal.SIGINT])
def test_a_stalled_reader_does_not_hold_the_command(tmp_path, number):
    near, far = os.pipe()
    fcntl.fcntl(far, fcntl.F_SETPIPE_SZ, 4096)
    words = run_words(tmp_path, CUT, "echo $$ >pid; cat log; exec yes '# note: more'")
    with subprocess.Popen([TOOL, *words, "--log", tmp_path / "saved", "--summary", "--timeout",
                           "0" if number else "2"], stdout=far, stderr=far) as child:
        while child.poll() is None and select.select([], [far], [], 0)[1]:
            time.sleep(0.05)
        if number:
            child.send_signal(number)
        try:
            assert child.wait(60) == 4
        finally:
            child.kill()
    os.close(near)
    os.close(far)
    assert ("interrupted" if number else "--timeout") in read(
        (tmp_path / "saved").read_text()).cause
    assert_gone(tmp_path)


@pytest.mark.parametrize("command", ["report -", "listen"])
def test_a_closed_standard_output_leaves_the_exit_code(command):
    done = pmutest("-c", f'"$0" {command} >&-', TOOL, tool="sh", stdin=log())
    assert done.returncode == 0


def test_the_kernel_reports_long_options_whole():
    options = ["pmu=model", "run=model.intel.count.alive",
               *(f"xfail=model.intel.count.{'*' * n}cycles" for n in range(1, 61))]
    report = read(pmutest("run", "--arch", "x86_64", "--accel", "tcg", *options).stdout)
    assert report.verdict == "MODEL-PASS"
    assert report.all("options") == [" ".join(["exit=poweroff", *options])]
