"""An options file that was written for release 0.1.0 still gives the same run.

released/ holds each file, and the report that the release gave for it. Never edit them.
"""
from pathlib import Path

import pytest

from harness import Report, boot_x86

RELEASED = Path(__file__).with_name("released")


@pytest.mark.parametrize("name", ["stick", "notepad-utf16", "many-options"])
def test_the_run_is_the_same(name):
    released = Report((RELEASED / f"{name}.tap").read_text())
    report = boot_x86("", "-initrd", f"{RELEASED / name}.cfg".replace(",", ",,"), cpus=3)
    report.expect_results_of(released)
    for key in ("options", "seed", "cpus"):
        assert report.comments(key) == released.comments(key)
