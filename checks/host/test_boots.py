"""A log with several boots, or one that is no single log, never hides a bad boot."""
import gzip
import io
import random
import tarfile
import zipfile

import pytest

from host.logs import BROKEN, log, pmutest, sealed
from host.test_reading import read

DIED = log().partition("ok 3")[0]
RESUMED = log(resumed="intel.sample.skid: it is tried once more")
ASKED = DIED + "# request: reset\n"


@pytest.mark.parametrize("text, verdict, cause", [
    (log() + DIED.replace("# pmutest:", "# pmutst:"), "ERROR", "in intel.sample.skid"),
    (log() + DIED.replace("TAP version", "TAP versio"), "ERROR", "in intel.sample.skid"),
    (DIED + log(), "ERROR", "boot 1 died in intel.sample.skid"),
    (DIED + log(BROKEN) + log(), "ERROR", "boot 1 died"),
    (DIED + log(resumed="intel.other.test: x"), "ERROR", "boot 1 died"),
    (DIED + DIED + RESUMED, "ERROR", "boot 1 died"),
    (ASKED + "# run: a.b.c\n" + log(), "ERROR", "died in a.b.c"),
    (log(identity="serial: A") + log(identity="serial: B"), "ERROR", "several machines"),
    (ASKED + "BIOS\n" + log(), "PASS", ""),
    (DIED + RESUMED, "PASS", ""),
    (DIED + RESUMED.partition("ok 3")[0] + RESUMED, "PASS", ""),
    (log(BROKEN) + log(), "PASS", ""),
], ids=range(12))
def test_verdict(text, verdict, cause):
    report = read(text)
    assert report.verdict == verdict and cause in report.cause


@pytest.mark.parametrize("text, code", [(ASKED + log(), 0), (DIED + RESUMED, 0), (DIED + log(), 4),
                                        (3 * DIED + log(), 4)], ids=range(4))
def test_listen_and_its_saved_report_agree(text, code):
    done = pmutest("listen", stdin=text)
    assert done.returncode == read(done.stdout).exit_code == code


def test_an_earlier_failing_boot_is_mentioned_everywhere(tmp_path):
    said = "Boot 1 ended in FAIL; intel.count.instructions failed"
    (tmp_path / "log").write_text(log(BROKEN) + log())
    commands = [["report", tmp_path / "log", "--format", form]
                for form in ("summary", "junit", "json", "html")]
    for words in (*commands, ["report", tmp_path], ["diff", "-", tmp_path / "log"]):
        done = pmutest(*words, stdin=log())
        assert done.returncode == 0 and said in done.stdout, words


def test_listen_tells_of_a_failing_boot_that_it_joined_late():
    done = pmutest("listen", stdin=log(BROKEN)[300:] + log())
    assert done.returncode == 0 and "ended in FAIL" in done.stderr
    assert "ended in FAIL" in read(done.stdout).other_boots[0]


def test_a_gzip_that_is_cut_anywhere_never_passes():
    data = gzip.compress((log() + log(BROKEN)).encode())
    assert {read(data[:end]).verdict for end in range(len(data))} == {"ERROR"}


def test_an_archive_is_not_read_as_one_log():
    tar, zipped = io.BytesIO(), io.BytesIO()
    with tarfile.open(fileobj=tar, mode="w") as one, zipfile.ZipFile(zipped, "w") as other:
        for name, text in (("bad", log(BROKEN)), ("good", log())):
            member = tarfile.TarInfo(name)
            member.size = len(text)
            one.addfile(member, io.BytesIO(text.encode()))
            other.writestr(name, text)
    for data, kind in ((tar.getvalue(), "tar"), (gzip.compress(tar.getvalue()), "tar"),
                       (zipped.getvalue(), "zip")):
        report = read(data)
        assert report.verdict == "ERROR" and f"a {kind} archive" in report.cause


def test_wrapped_lines_and_garbage_are_named():
    wrapped = "".join(f"{line[at:at + 50]}\n" for line in log(BROKEN).splitlines()
                      for at in range(0, len(line), 50))
    assert "wrapped at 50 columns" in read(wrapped).cause
    assert "wrapped" not in read(log().replace("0x6", "0x7")).cause
    garbage = random.Random(1).randbytes(500)
    assert "baud rate" in read(garbage).cause
    assert "baud rate" in pmutest("listen", stdin=garbage).stdout


def test_continued_options_are_joined():
    lines = ["TAP version 13", "# pmutest: format 1", "# options: a=1 \\", "# options: b=2,\\",
             "# options: 3", "1..0"]
    assert read(sealed(lines, "MODEL-PASS")).all("options") == ["a=1 b=2,3"]
