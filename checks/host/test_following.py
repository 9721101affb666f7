"""`run` and `listen`, against stand-ins that misbehave as machines do."""
import os
import pty
import shlex
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from host.logs import BROKEN, TOOL, as_json, log, pmutest, script

CUT = log().partition("ok 3")[0]
# It ignores SIGTERM, and has a child, as a wrapper of a stuck QEMU does.
STUCK = "trap '' TERM; sleep 600 & echo $! >pid; cat log; wait"


def run_words(folder, text, body="cat log"):
    (folder / "log").write_text(text)
    return ["run", "--arch", "x86_64", "--accel", "tcg", "--qemu", script(folder, body),
            "--kernel", folder / "log"]


def assert_gone(folder):
    stat = Path(f"/proc/{(folder / 'pid').read_text().strip()}/stat")
    with suppress(FileNotFoundError, ProcessLookupError):
        for _ in range(600):
            if stat.read_text().split()[2] == "Z":
                return
            time.sleep(0.05)
        pytest.fail("QEMU was left behind")


def read_past(stream, start):
    lines = [stream.readline()]
    while lines[-1] and not lines[-1].startswith(start):
        lines.append(stream.readline())
    return "".join(lines)


def dry_run(*words):
    done = pmutest("run", "--dry-run", *words)
    assert done.returncode == 0, done.stderr
    return shlex.split(done.stdout)


def after(flag, words):
    return words[words.index(flag) + 1]


def test_a_pipe_gets_plain_tap(tmp_path):
    words = run_words(tmp_path, "SeaBIOS\x1b[0m\r\n" + log().replace("\n", "\r\n"))
    done = pmutest(*words, "--log", tmp_path / "saved")
    assert done.returncode == 0 and done.stdout == (tmp_path / "saved").read_text()
    assert "".join(line for line in done.stdout.splitlines(True) if "# host:" not in line) == log()
    assert "qemu: 7.2.9" in as_json(done.stdout)["comments"]["host"]
    subprocess.run(["prove", "-e", "cat", tmp_path / "saved"], check=True, capture_output=True)


def test_a_terminal_gets_colour_progress_and_a_summary(tmp_path):
    near, far = pty.openpty()
    shown = b""
    with subprocess.Popen([TOOL, *run_words(tmp_path, log(BROKEN))], stdout=far,
                          env={**os.environ, "TERM": "xterm", "NO_COLOR": ""}) as child:
        os.close(far)
        with suppress(OSError):
            while data := os.read(near, 4096):
                shown += data
    os.close(near)
    assert child.returncode == 1
    assert b"\x1b[31mnot ok 2" in shown and b"[2 done, 1 failed]" in shown
    assert b"Failed: intel.count.instructions" in shown


@pytest.mark.parametrize("text, body, cause", [
    (CUT, "cat log", "reset or power-off in intel.sample.skid"),
    (CUT, "cat log log", "restarted in intel.sample.skid"),
    ("No bootable device\n", "cat log; exit 7", "status 7; the last line was 'No bootable"),
    (log().replace("0x6", "0x7"), "cat log", "lost or garbled"),
], ids=["dead", "restarted", "unbootable", "garbled"])
def test_a_machine_without_a_sound_verdict(tmp_path, text, body, cause):
    done = pmutest(*run_words(tmp_path, text, body))
    assert done.returncode == 4 and cause in done.stderr
    assert done.stdout.splitlines()[-1].startswith("Bail out! ")
    assert cause in as_json(done.stdout)["cause"]


@pytest.mark.parametrize("flag", ["--timeout", "--idle-timeout"])
def test_a_time_out_ends_qemu(tmp_path, flag):
    done = pmutest(*run_words(tmp_path, CUT, STUCK), flag, 2)
    assert done.returncode == 4 and f"2 s ({flag})" in done.stdout
    assert_gone(tmp_path)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_qemu_and_keeps_the_report(tmp_path, number):
    body = "echo $$ >pid; cat log; exec sleep 600" if number == signal.SIGKILL else STUCK
    with subprocess.Popen([TOOL, *run_words(tmp_path, CUT, body), "--log", tmp_path / "saved"],
                          stdout=subprocess.PIPE, text=True) as child:
        read_past(child.stdout, "# run: intel.sample.skid")
        child.send_signal(number)
        child.stdout.read()
    assert child.returncode == (-number if number == signal.SIGKILL else 4)
    assert as_json((tmp_path / "saved").read_text())["counts"]["passed"] == 2
    assert_gone(tmp_path)


def test_the_command_line():
    words = dry_run("--arch", "arm64", "seed=2", "--accel", "tcg", "--cpu", "a b", "--smp", "12",
                    "run=$(x);*", "--", "-d", "int", "--dry-run")
    assert words[0] == "qemu-system-aarch64" and words[-3:] == ["-d", "int", "--dry-run"]
    assert after("-append", words) == "exit=poweroff seed=2 run=$(x);*"
    assert [after(flag, words) for flag in ("-cpu", "-icount", "-M", "-nic")] == [
        "a b", "shift=0,sleep=off", "virt,gic-version=3", "none"]
    words = dry_run("--arch", "amd64", "--accel", "kvm", "--firmware", "uefi")
    assert after("-cpu", words) == "host" and after("-kernel", words).endswith("x86_64.efi")


@pytest.mark.parametrize("passed_on", [["-enable-kvm"], ["-accel", "kvm,kernel-irqchip=on"]])
def test_an_accelerator_that_is_passed_on_counts(passed_on):
    words = dry_run("--arch", "arm64", "--", *passed_on)
    assert after("-cpu", words) == "host" and not {"-icount", "tcg"} & set(words)


@pytest.mark.parametrize("option", ["migrate=live,reset", 'Migrate="reset"', '"migrate=reset"'])
def test_a_reset_is_prepared_however_its_option_is_spelled(option):
    words = dry_run("--arch", "arm64", option)
    assert "-no-reboot" not in words and after("-append", words).endswith(" held=take")


@pytest.mark.parametrize("words", [
    [], ["walk"], ["run", "--arch", "mips"], ["run", "--smp", "0"], ["run", "--smp", "many"],
    ["run", "--timeout", "nan"], ["run", "--qemu", "/absent"], ["run", "--kernel", "/absent"],
    ["run", "--firmware", "/absent"], ["run", "--xfail", "/absent"], ["run", "--log", "/absent/x"],
    ["listen", "/absent"], ["report"], ["diff", "-", "-"]], ids=" ".join)
def test_wrong_usage(words):
    done = pmutest(*words)
    assert done.returncode == 2 and done.stderr and not done.stdout


def test_event_names():
    words = dry_run("--arch", "x86_64", "event=skl::BR_INST_RETIRED.CONDITIONAL,0x3c,"
                    "amd64_fam17h_zen2::RETIRED_BRANCH_INSTRUCTIONS:c=2")
    assert after("-append", words).endswith("event=0x1c4,0x3c,0x20000c2")
    for name in ("skl::NO_SUCH_EVENT", "PERF_COUNT_SW_CPU_CLOCK", "skl::OFFCORE_RESPONSE_0"):
        done = pmutest("run", "--dry-run", f"event={name}")
        assert done.returncode == 2 and name in done.stderr


def test_listen_on_a_serial_device():
    near, far = pty.openpty()
    with subprocess.Popen([TOOL, "listen", os.ttyname(far), "--baud", "9600"], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        read_past(child.stderr, "pmutest: waiting")
        os.write(near, f"{log()[200:]}BIOS\r\n{log(BROKEN)}".encode())
        assert child.stdout.read() == log(BROKEN)
    os.close(near)
    os.close(far)
    assert child.returncode == 1


def test_listen_on_a_named_pipe_that_stays_open(tmp_path):
    os.mkfifo(tmp_path / "sol")
    with subprocess.Popen([TOOL, "listen", tmp_path / "sol"], stdout=subprocess.DEVNULL) as child:
        with open(tmp_path / "sol", "w", 1) as pipe:
            pipe.write(log())
            assert child.wait(600) == 0
    assert pmutest("listen", tmp_path / "sol", "--timeout", 0.1).returncode == 4


def test_listen_on_standard_input():
    assert pmutest("listen", stdin=log().rstrip()).returncode == 0
    assert pmutest("listen", stdin=CUT).returncode == 4


@pytest.mark.parametrize("lost", ["TAP version 13\n", "# pmutest: format 1\n"])
def test_listen_does_not_mend_a_lost_start(lost):
    done = pmutest("listen", stdin=log().replace(lost, ""))
    assert done.returncode == 4 and "start of the report" in done.stderr
    assert as_json(done.stdout)["verdict"] == "ERROR"
