"""Runs each cmocka program that `make unit-tests` built."""
import subprocess

import pytest

from harness import BUILD, ROOT

SOURCES = sorted(ROOT.glob("checks/unit/**/*_test.c"))


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_program(source):
    program = BUILD / source.relative_to(ROOT).with_suffix("")
    # GCC 12's sanitizers cannot place their shadow memory under the widest address randomisation.
    fixed = ["setarch", "-R"]
    if subprocess.run([*fixed, "true"], capture_output=True).returncode:
        fixed = []
    done = subprocess.run([*fixed, program], cwd=ROOT, capture_output=True, text=True,
                          errors="replace", timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "PASSED" in done.stderr
