"""Each command that boots the real kernels, and the make targets around them."""
import os
import re
import shlex
import subprocess

import pytest

from host.logs import TOOL, as_json, pmutest
from harness import BUILD, ROOT, Report, boot_x86
from pmutest_host import rerun
from pmutest_host.cli import COMMANDS

ARM = ["--arch", "arm64", "--accel", "tcg"]
X86 = ["--arch", "amd64", "--accel", "tcg"]
ALIVE = "run=armv8.count.alive"


def make(*words):
    """Without rebuilding, which other checks that run at the same time would not survive."""
    environment = {key: text for key, text in os.environ.items() if not key.startswith("MAKE")}
    done = subprocess.run(["make", "-s", "-o", "all", "-o", "build/pmutest-x86_64.elf", "-o",
                           "build/pmutest-aarch64.img", *words], cwd=ROOT, env=environment,
                          capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr
    return done.stdout


@pytest.mark.parametrize("words, verdict, code, said", [
    ([*ARM, ALIVE, "--smp", "2"], "PASS", 0, ""),
    ([*ARM, ALIVE, "--firmware", "uefi"], "PASS", 0, ""),
    ([*ARM, ALIVE, "require=counters:31"], "FAIL", 1, ""),
    ([*ARM, "--cpu", "max,pmu=off", "run=*.count.alive"], "NO-PMU", 3, "drop pmu=off"),
    ([*X86, "run=*.count.alive"], "NO-PMU", 3, "enable_pmu"),
    ([*X86, "pmu=model", "run=model.intel.count.alive"], "MODEL-PASS", 0, ""),
], ids=lambda value: " ".join(value) if isinstance(value, list) else "")
def test_run(words, verdict, code, said):
    done = pmutest("run", *words)
    independent = Report(done.stdout).expect(verdict)
    assert done.returncode == code and said in done.stderr
    document = as_json(done.stdout)
    assert (document["verdict"], document["intact"]) == (verdict, True)
    assert document["counts"]["failed"] == len(independent.failed)


def test_a_bad_option_is_an_error():
    done = pmutest("run", *X86, "bogus=1")
    assert done.returncode == 4 and "bogus=1: unknown option" in done.stderr


def test_expected_failures_reach_the_kernel(tmp_path):
    (tmp_path / "xfail").write_text("armv8.count.aliv? thought to be dead\n")
    done = pmutest("run", *ARM, ALIVE, "--xfail", tmp_path / "xfail")
    assert done.returncode == 0 and "unexpected pass: armv8.count.alive" in done.stderr
    assert as_json(done.stdout)["tests"][0]["reason"] == "thought to be dead"


def test_list_and_explain():
    tests = pmutest("list", "*.count.alive").stdout
    assert {"intel", "armv8", "model.intel"} <= set(re.findall(r"(\S+)\.count\.alive +\w", tests))
    assert re.search(r"^seed=N +\w", pmutest("list", "--options", *X86[:2]).stdout, re.M)
    assert pmutest("list", "--faults", *X86[:2]).stdout
    rule = re.search(r"^intel.count.alive +(.*)", tests, re.M)[1]
    assert f"rule: {rule}" in pmutest("explain", "intel.count.alive", *X86[:2]).stdout
    done = pmutest("explain", "intel.count.alvie", *X86[:2])
    assert done.returncode == 2 and "did you mean intel.count.alive" in done.stderr


@pytest.mark.parametrize("name", ["armv8.el2.enable", "armv8.isolate.registers",
                                  "kernel.require.features", "kernel.runner.drill"])
def test_the_command_that_explain_gives_runs_the_test(name):
    command = pmutest("explain", name, *ARM[:2]).stdout.partition("run it alone: ")[2]
    report = Report(pmutest("run", *ARM, *shlex.split(command)[2:]).stdout)
    assert name in {*report.passed, *report.failed}, report


def test_explain_gives_two_cpus_to_each_test_that_needs_them():
    skipped = boot_x86("pmu=model event=0xc4").skipped
    names = [name for name, reason in skipped.items() if reason == "needs 2 CPUs"]
    assert names and not [name for name in names if "--smp 2" not in rerun.command(name)]


def test_make_run():
    if pmutest("doctor", "--quiet").returncode == 0:
        pytest.skip("it would test this host's own vPMU, which may be faulty")
    ending = make("run").rpartition("# result: PASS\n")[2]
    assert re.search(r"Tested: armv8.*\nKnown faults seen \(known-faults/qemu-.*\n", ending)
    assert "Next: " in ending


def test_make_run_models():
    shown = make("run-models")
    for word in "Result: MODEL-PASS", "model.intel", "model.amd", "model.ibs", "model.knc":
        assert word in shown


def check_installed(prefix, folder):
    """It does the main job from another folder, and uses nothing of the checkout."""
    def installed(*words, **how):
        return pmutest(*words, tool=prefix / "bin" / "pmutest", cwd=folder, **how)

    done = installed("run", *ARM, ALIVE)
    assert done.returncode == 0 and f"{BUILD}/pmutest" not in done.stdout
    assert "<style>" in installed("report", "-", "--format", "html", stdin=done.stdout).stdout
    assert installed("--version").stdout == f"pmutest {(ROOT / 'VERSION').read_text()}"
    assert list(prefix.glob("share/pmutest/known-faults/qemu-*.txt"))
    assert list(prefix.glob("share/man/man1/pmutest.1*"))
    for picture in re.findall(r"!\[.*\]\((.*)\)", (ROOT / "README.md").read_text()):
        assert (prefix / "share/doc/pmutest" / picture).exists()
    for name in re.findall(r"`([\w-]+\.txt)`", (ROOT / "NOTICES.md").read_text()):
        assert (prefix / "share/doc/pmutest/notices" / name).stat().st_size


def test_make_install(tmp_path):
    stage = tmp_path / "a b'c"
    make("install", f"DESTDIR={stage}", "PREFIX=/opt/p")
    check_installed(stage / "opt/p", tmp_path)
    make("uninstall", f"DESTDIR={stage}", "PREFIX=/opt/p")
    assert not [path for path in stage.rglob("*") if not path.is_dir()]


def test_make_deb(tmp_path):
    make("deb")
    package = BUILD / f"pmutest_{(ROOT / 'VERSION').read_text().strip()}_all.deb"
    subprocess.run(["dpkg-deb", "-x", package, tmp_path / "root"], check=True)
    check_installed(tmp_path / "root/usr", tmp_path)


@pytest.mark.parametrize("command", COMMANDS)
def test_the_man_page_has_every_flag(command):
    page = (TOOL.parent / "package" / "pmutest.1").read_text().replace("\\-", "-")
    for flag in re.findall(r"^  (--[\w-]+)", pmutest(command, "--help").stdout, re.M):
        assert flag in page
