"""Logs as people capture them read as clean ones do, and damaged ones never pass."""
import gzip
import io
import random
import subprocess
import zlib
from json import dumps

import pytest

from host.logs import BROKEN, HEALTHY, TOOL, as_json, log, pmutest, sealed
from pmutest_host.formats import html, json, junit, summary
from pmutest_host.log import reader
from pmutest_host.log.reader import read_stream


def read(data):
    return read_stream(io.BufferedReader(io.BytesIO(data if isinstance(data, bytes)
                                                    else data.encode())))


def each_line(form):
    return lambda text: "".join(form.format(line, n=n) for n, line in enumerate(text.splitlines()))


CAPTURES = {
    "crlf": each_line("{}\r\n"),
    "cr": each_line("{}\r"),
    "double-cr": each_line("{}\r\r\n"),
    "blank-lines": each_line("{}  \n\n"),
    "no-last-newline": str.rstrip,
    "firmware": lambda text: f"\x1bc\x1b[2J\x1b[=3hSeaBIOS\n# of CPUs: 8\nBooting..{text}reboot\n",
    "grub-without-newlines": lambda text: "\x1b[05;03H*pmutest " * 9000 + text,
    "colour": each_line("\x1b]0;title\x07\x1b[1;32m{}\x1b(B\x1b[m\x1b[K\n"),
    "nuls": lambda text: "\0" * 9 + text.replace(" ", "\0 "),
    "broken-utf8": lambda text: b"\xff\xc3(\xe2\x82\n" + text.encode().replace(b"\n", b"\n\xfe"),
    "minicom": lambda text: "Welcome to minicom 2.8\nPort /dev/ttyUSB0\n" + each_line(
        "[2026-01-02 03:04:{n:02}.678] {}\n")(text),
    "putty": lambda text: f"=~=~=~=~= PuTTY log 2026.01.02 03:04:05 =~=~=~=~=\r\n{text}",
    "script": lambda text: f"Script started on 2026-01-02\n$ boot\n{text}\nScript done on 2026\n",
    "dmesg": each_line("[{n:5}.123456] {}\n"),
    "github": each_line("2026-01-02T03:04:05.1234567Z {}\n"),
    "syslog": each_line("Jan  2 03:04:05 node7 console[{n}]: {}\n"),
    "tight-prefix": each_line("[{n}]{}\n"),
    "tab-prefix": each_line("{n}\t{}\n"),
    "indented": each_line("    {}\n"),
    "chatter": each_line("{}\n[SOL Session operational.  Use ~? for help]\n"),
    "host-lines": each_line("{}\n# host: extra: ignored\n"),
    "other-tap": lambda text: f"{text}TAP version 13\n1..1\nnot ok 1 - selftest\n",
    "pasted": lambda text: text.replace("  ", "\xa0 "),
    "rsyslog": each_line("Jan  2 03:04:05 host qemu[7]: #033[0m{}#015\n"),
    "screen": lambda text: "-- 0:sh -- time-stamp -- Jan/02/26 03:04:05 --\n".join(
        text[at:at + 37] for at in range(0, len(text), 37)),
    "lava": lambda text: "".join(
        f'- {{"dt": "2026-01-02T03:04:05", "lvl": "{level}", "msg": {dumps(line)}}}\n'
        for line in text.splitlines() for level in ("target", "debug")),
    "utf-8-bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: f"\u010a\u0d0a\n{text}".encode("utf-16"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "utf-16-unmarked": lambda text: text.encode("utf-16-le"),
    "gzip padded with zeros": lambda text: gzip.compress(text.encode()) + bytes(512),
    "gzip": lambda text: gzip.compress(text[:99].encode()) + gzip.compress(text[99:].encode()),
}


@pytest.mark.parametrize("chunk", [3, 1 << 18])
@pytest.mark.parametrize("capture", CAPTURES)
def test_capture(capture, chunk, monkeypatch):
    monkeypatch.setattr(reader, "CHUNK", 999 if "grub" in capture else chunk)
    clean, messy = read(log(BROKEN)), read(CAPTURES[capture](log(BROKEN)))
    messy.comments.pop("host", None)
    assert messy == clean
    assert clean.verdict == "FAIL"


def test_details():
    test = as_json(log(BROKEN))["tests"][1]
    assert test["details"]["check"] == 'the "slope" # run: of a \\ loop'
    assert (test["details"]["expected"], test["details"]["observed"]) == (4000, "at least 5")
    assert test["registers"] == {"IA32_PERFEVTSEL3": "0x00000000004300c0"}
    assert "rerun" in test["details"]


@pytest.mark.parametrize("tests", [HEALTHY, BROKEN])
def test_any_cut_lost_line_or_garbled_character_is_an_error(tests):
    text = log(tests).rstrip()
    lines = text.split("\n")
    damaged = [text[:end] for end in range(len(text))]
    damaged += ["\n".join(lines[:n] + lines[n + 1:]) for n in range(len(lines))]
    damaged += [f"{text[:n]}~{text[n + 1:]}" for n in range(len(text)) if text[n] not in " \n"]
    for each in damaged:
        report = read(each)
        assert report.verdict == "ERROR" and report.cause, each


@pytest.mark.parametrize("text, cause", [
    ("", "holds no pmutest report"),
    (log().partition("ok 3")[0], "ends in intel.sample.skid"),
    (log().replace("ok 2 - intel.count.instructions\n", ""), "result 3 follows 1"),
    (log().replace("0x6", "0x7"), "checksum"),
    (log(BROKEN).replace("result: FAIL", "result: PASS"), "checksum"),
    (log(BROKEN, "PASS"), "contradicts"),
    (log(BROKEN, "MODEL-PASS"), "contradicts"),
    (log(more=["Bail out! x"]), "contradicts"),
    (log(more=["1..5"]), "the plan does not match"),
    (sealed(log().replace("ok 3", "ok 2").splitlines()[:-2], "PASS"), "result 2 follows 2"),
    (log(pmutest="format 2"), "format 2"),
    (log() + log(BROKEN).split("\n", 4)[4], "start of the report"),
    (log() + "TAP version 13\n", "start of the report"),
    (log({}, "ERROR", ["Bail out! unknown option x"]), "unknown option x"),
])
def test_an_error_names_its_cause(text, cause):
    done = pmutest("report", "-", stdin=text)
    assert done.returncode == 4 and cause in done.stdout


def test_several_boots():
    text = log(BROKEN) + log()[:200] + "\nSeaBIOS\n" + log()
    assert "3 boots (1 FAIL, 1 ERROR, 1 PASS)" in as_json(text)["remarks"][0]
    assert [pmutest("report", "-", *words, stdin=text).returncode
            for words in ([], ["--boot=1"], ["--boot=2"], ["--boot=4"])] == [4, 1, 4, 2]


def test_one_bad_pass_stands_for_the_test():
    report = read(log([("intel.sample.skid", outcome) for outcome in ("pass", "fail", "pass")]))
    result, = report.results.values()
    assert (result.outcome, result.runs, result.failures) == ("fail", 3, 1)
    assert result.details["cpu"] == 2
    assert len(report.findings[result.name]["histogram"]) == 1


def test_fuzzed_logs_are_rendered_and_never_gain_a_pass():
    rng = random.Random(1)
    good = log({**BROKEN, "amd.a.b": "known"}, more=["# use: intel: counting: no: why"])
    pieces = ["\n", "\x1b[", "\x1b]", '"', "\\", ": ", "9" * 30, "-", "=", "  ---\n", "<&>", " ",
              "# pmu:\n", "# histogram: \n", "# timeline:\n", "0-99999999", *good.splitlines(True)]
    for _ in range(500):
        text = good
        for _ in range(rng.randint(1, 6)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(pieces) + text[at + rng.choice([0, 0, 1, 40]):]
        assert read(text).exit_code in (1, 4), text
        resealed = sealed(text.splitlines()[:-2], "FAIL")
        for output in (summary, json, junit, html):
            assert "\x1b" not in output.render(read(resealed))
        assert read(rng.randbytes(200).lstrip(b"\x1f")).verdict == "ERROR"


def test_a_100_mb_soak_log_is_read_in_little_memory(tmp_path):
    path = tmp_path / "soak.log"
    names = [f"intel.soak.case_{n}" for n in range(100)]
    number = crc = 0
    with open(path, "wb") as file:
        block = b"TAP version 13\n# pmutest: format 1\n"
        while file.tell() < 100e6:
            file.write(block)
            crc = zlib.crc32(block, crc)
            total, number = number, number + len(names)
            block = "".join(f"# run: {name}\nok {n} - {name}\n# fact: {name}: {n:0150}\n"
                            for n, name in enumerate(names, total + 1)).encode()
        plan, last = f"1..{total}\n".encode(), b"# result: PASS\n"
        file.write(plan + b"# checksum: crc32 %08x\n" % zlib.crc32(plan + last, crc) + last)
    done = subprocess.run(["prlimit", "--as=200000000", TOOL, "report", path], capture_output=True)
    path.unlink()
    assert done.returncode == 0 and b"100 passed" in done.stdout, done


def test_limits(tmp_path):
    with open(tmp_path / "huge", "wb") as file:
        file.truncate(2 << 30)
    done = pmutest("report", tmp_path / "huge")
    assert done.returncode == 4 and "limit of 1 GiB" in done.stderr
    done = pmutest("report", "-", stdin=log({f"a.b.c{n}": "pass" for n in range(20001)}))
    assert done.returncode == 4 and "20,000" in done.stderr
    done = pmutest("report", tmp_path / "absent\x1b[2J")
    assert done.returncode == 2 and "cannot read" in done.stderr and "\x1b" not in done.stderr
