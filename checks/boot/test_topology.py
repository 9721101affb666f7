"""The header's account of the CPUs, against the shape that QEMU was given."""
import pytest

from boot.board import Board
from boot.media import APPLICATION, FIRMWARE
from harness import boot, boot_arm, boot_reference, boot_x86

RUN = "run=kernel.topology.*"
THREADED = "8,sockets=2,cores=2,threads=2"
TWO_NODES = ["-m", "256", "-object", "memory-backend-ram,id=near,size=128M",
             "-object", "memory-backend-ram,id=far,size=128M",
             "-numa", "node,cpus=0-3,memdev=near", "-numa", "node,cpus=4-7,memdev=far"]


def boot_acpi(options, *extra, cpus):
    return boot([*FIRMWARE["aavmf"], "-smp", cpus, *extra, "-kernel", APPLICATION["aavmf"],
                 "-append", f"exit=poweroff {options}"])


@pytest.mark.parametrize("start", [boot_x86, boot_arm, boot_acpi])
def test_threads_and_two_domains(start):
    report = start(RUN, *TWO_NODES, cpus=THREADED).expect("MODEL-PASS")
    assert report.comments("topology") == [
        "packages=2 cores=4 threads_per_core=2 core_types=1 domains=2",
        "present=0-7 active=0-7 disabled=none",
        "primary=0,2,4,6 ids=0x0-0x7",
        "domain=0 cpus=0-3 memory=128MiB",
        "domain=1 cpus=4-7 memory=128MiB"]
    assert "kernel.topology.local_memory" in report.passed


@pytest.mark.parametrize("start, ids", [(boot_x86, "0x0-0x2,0x4-0x6"), (boot_arm, "0x0-0x5")])
def test_sparse_ids(start, ids):
    assert start(RUN, cpus="6,sockets=2,cores=3").expect("MODEL-PASS").comments("topology") == [
        "packages=2 cores=6 threads_per_core=1 core_types=1 domains=1",
        "present=0-5 active=0-5 disabled=none",
        f"primary=0-5 ids={ids}"]


def test_empty_sockets_are_disabled():
    report = boot_x86(RUN, cpus="2,maxcpus=8").expect("MODEL-PASS")
    assert report.comments("topology")[1:] == ["present=0-1 active=0-1 disabled=2-7",
                                               "primary=0-1 ids=0x0-0x1"]


def test_cpus_that_were_not_asked_for_are_disabled():
    report = boot_x86(f"{RUN} cpus=0,3", cpus="4,threads=2").expect("MODEL-PASS")
    assert report.comments("topology")[1:] == ["present=0-3 active=0,3 disabled=1-2",
                                               "primary=0,3 ids=0x0-0x3"]


@pytest.mark.parametrize("start", [boot_x86, boot_arm])
def test_a_domain_without_memory_borrows(start):
    report = start(RUN, "-m", "128", "-object", "memory-backend-ram,id=all,size=128M",
                   "-numa", "node,cpus=0,memdev=all", "-numa", "node,cpus=1", cpus="2,sockets=2")
    assert "domain=1 cpus=1 memory=0MiB" in report.expect("MODEL-PASS").comments("topology")
    assert report.comments("cpus") == ["0-1"]
    assert "domain 1 has no free memory" in report.text


@pytest.mark.parametrize("method, reason", [("psci", "PSCI knows no such CPU"),
                                            ("spin-table", "did not answer")])
def test_a_cpu_that_does_not_start_is_named_and_the_rest_are_tested(tmp_path, method, reason):
    board = Board(tmp_path, cpus=3)
    board.set("/cpus/cpu@1", "reg", 0x77)
    board.set("/cpus/cpu@1", "enable-method", method)
    board.set("/cpus/cpu@1", "cpu-release-addr", 0, 0x47000000)
    report = board.boot(f"{RUN},armv8.count.alive").expect("FAIL")
    assert list(report.failed) == ["kernel.topology.started"]
    assert "CPU 1, with id 0x77" in report.failed["kernel.topology.started"]
    assert reason in report.failed["kernel.topology.started"]
    assert any(note.startswith("CPU 1 is the first that did not start") and reason in note
               for note in report.comments("note"))
    assert "present=0-2 active=0,2 disabled=1" in report.comments("topology")
    assert report.comments("cpus") == ["0,2"]
    assert "armv8.count.alive" in report.passed
    assert list(board.boot(report.rerun("kernel.topology.started")).failed) == list(report.failed)


# All tests on 64 emulated CPUs take minutes. These count and interrupt on each one.
MANY = f"{RUN},*.count.alive,*.count.instructions,*.isolate.counts,*.sample.interrupt"


def test_64_cpus_pass_on_an_emulated_pmu():
    report = boot_reference("intel-v4", MANY, cpus=64).expect("PASS")
    assert report.comments("cpus") == ["0-63"]
    assert len(report.comments("topology")) == 3


def test_64_arm_cpus_fail_nothing_that_4_do_not():
    few, many = (boot_arm(f"{MANY},armv8.route.*,armv8.line.*", cpus=cpus,
                          machine="virt,gic-version=3") for cpus in (4, 64))
    assert many.expect(few.verdict).comments("cpus") == ["0-63"]
    assert many.failed.keys() <= few.failed.keys(), many.problems()
    assert "armv8.line.interrupt" in many.passed
