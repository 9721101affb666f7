"""What make would build and what tools/setup would install, on hosts of other kinds."""
import os
import re
import subprocess

import pytest

from harness import ROOT


def planned(*words, cwd=ROOT, **environment):
    return subprocess.run(["make", "-n", "-B", "-j1", "-f", ROOT / "Makefile", *words], cwd=cwd,
                          env={"PATH": os.environ["PATH"], **environment}, capture_output=True,
                          text=True)


def compilers(*words, **environment):
    done = planned(*words, **environment)
    assert done.returncode == 0, done.stderr
    return set(re.findall(r"^(\w+)-linux-gnu-gcc ", done.stdout, re.M))


def test_only_the_chosen_compilers_are_used():
    assert compilers("ARCH=arm64", "dist") == {"aarch64"}
    assert compilers("ARCH=x86_64", "dist") == {"x86_64"}
    assert compilers("ARCH=amd64,aarch64") == {"x86_64", "aarch64"}
    assert compilers(ARCH="arm64") >= {"x86_64", "aarch64"}
    assert compilers("ARCH=riscv64", "dist") == {"riscv64"}
    assert len(compilers("run")) == 1
    assert "ARCH=mips: there are kernels for" in planned("ARCH=mips").stderr


def test_only_a_plain_make_goes_without_the_riscv64_compiler():
    plain = planned("CROSS_riscv64=absent-").stdout
    assert "riscv64 images were left out" in plain and "build/riscv64/" not in plain
    for words in (["dist"], ["deb"], ["ARCH=riscv64"]):
        assert "absent-gcc is missing" in planned("CROSS_riscv64=absent-", *words).stdout
    assert "riscv64-packages" not in planned("run").stdout


def test_a_path_that_cannot_work_is_refused(tmp_path):
    (tmp_path / "it's").mkdir()
    assert "this checkout's path" in planned(cwd=tmp_path / "it's").stderr


def setup_on(tmp_path, release, arch):
    """No package is installed there, and apt-get only prints its arguments."""
    tools = {"uname": f"echo {arch}", "dpkg-query": "exit 1", "apt-get": 'echo "apt-get $*"',
             "sudo": 'exec "$@"'}
    for name, command in tools.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{command}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "os-release").write_text(release)
    return subprocess.run([ROOT / "tools/setup", "test"], capture_output=True, text=True, env={
        "PATH": f"{tmp_path}:{os.environ['PATH']}", "OS_RELEASE": tmp_path / "os-release"})


@pytest.mark.parametrize("codename, arch, wanted, unwanted", [
    ("bookworm", "x86_64", "lava-common", "grub-efi-arm64-bin"),
    ("trixie", "x86_64", "gcc-aarch64-linux-gnu", "lava-common"),
    ("bookworm", "x86_64", "qemu-system-misc", "qemu-system-riscv"),
    ("trixie", "x86_64", "qemu-system-riscv", "qemu-system-misc"),
    ("trixie", "aarch64", "gcc-x86-64-linux-gnu", "grub-pc-bin"),
])
def test_setup_asks_for_what_this_debian_has(tmp_path, codename, arch, wanted, unwanted):
    done = setup_on(tmp_path, f"ID=debian\nVERSION_CODENAME={codename}\n", arch)
    packages = done.stdout.rpartition("apt-get ")[2].split()
    assert done.returncode == 0 and wanted in packages and unwanted not in packages


@pytest.mark.parametrize("release", ['ID="fedora"\n', "ID=ubuntu\nID_LIKE=debian\n"])
def test_setup_changes_nothing_on_another_distribution(tmp_path, release):
    done = setup_on(tmp_path, release, "x86_64")
    assert (done.returncode, done.stdout) == (1, "")
    assert "nothing was changed" in done.stderr and "newlib-source" in done.stderr
