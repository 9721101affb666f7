"""Which list of known faults `run` picks under KVM."""
import pytest

from host import logs  # noqa: F401
from pmutest_host import cli, paths
from pmutest_host.commands import run
from pmutest_host.vm.host import Host

LISTS = ["kvm-6.1-intel", "kvm-6.12-intel", "kvm-6.1-amd", "kvm-6.9-amd", "kvm-7.2-amd-mediated",
         "kvm-5.10-aarch64", "qemu-5.2-aarch64", "xen-4.17-amd"]
FLAG = ["--accel", "kvm", "--known-kvm-faults"]


@pytest.fixture
def choose(tmp_path, monkeypatch, capsys):
    def chosen(kind, release, *flags):
        arch = "aarch64" if kind == "aarch64" else "x86_64"
        files = {f"lists/{name}.txt": f"{name} a reason" for name in LISTS} | {
            "proc/sys/kernel/osrelease": release,
            "proc/cpuinfo": "vendor_id: " + ("AuthenticAMD" if "amd" in kind else "GenuineIntel"),
            "sys/module/kvm_amd/parameters/enable_mediated_pmu": "NY"["mediated" in kind]}
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")
        monkeypatch.setattr(paths, "KNOWN_FAULTS", str(tmp_path / "lists"))
        monkeypatch.setattr(run, "Host", lambda: Host(str(tmp_path), arch))
        assert cli.main(["run", "--dry-run", *flags]) == 0
        command, messages = capsys.readouterr()
        return [name for name in LISTS if f"xfail={name}" in command], messages
    return chosen


@pytest.mark.parametrize("kind, release, name", [
    ("intel", "6.1.0-18-amd64", "kvm-6.1-intel"), ("intel", "6.8.0-rc1+", "kvm-6.1-intel"),
    ("intel", "6.12.9+deb13-amd64", "kvm-6.12-intel"), ("amd", "6.12.1", "kvm-6.9-amd"),
    ("amd-mediated", "7.3.0", "kvm-7.2-amd-mediated"),
    ("aarch64", "5.14.0-427.el9.aarch64", "kvm-5.10-aarch64")])
def test_it_takes_and_names_the_list_of_the_hosts_kernel(choose, kind, release, name):
    taken, messages = choose(kind, release, *FLAG)
    assert taken == [name] and f"{release}: expecting the faults of {name}.txt" in messages


@pytest.mark.parametrize("kind, release, flags", [
    ("intel", "5.15.0", FLAG), ("amd-mediated", "7.0.0", FLAG),
    ("aarch64", "6.1.0", ["--accel", "kvm", "--known-faults"]),
    ("aarch64", "6.1.0", ["--accel", "tcg", "--known-kvm-faults"])])
def test_it_says_when_none_fits(choose, kind, release, flags):
    taken, messages = choose(kind, release, *flags)
    assert not taken and "no list of known faults fits" in messages
