"""Each loader passes attached files whole. A mistake in a late line shows that it arrived."""
import shutil
import sys

import pytest

from boot.media import FIRMWARE, SHORT, Machine, Stick
from harness import ROOT, X86_KERNEL, boot

sys.path.insert(0, str(ROOT / "tools"))
from pmutest_host.vm.attachments import Attachment  # noqa: E402
from pmutest_host.vm.qemu import Guest  # noqa: E402

# Nearly the most that a file may hold.
LONG_LIST = ("pmutest events 1\r\n" + f"#{'.' * 250}\r\n" * 4096 + "café\r\n").encode("utf-16")
MISTAKE = "line 4098: only a comment may hold"


@pytest.mark.parametrize("arch, firmware", [("x86_64", None), ("x86_64", "uefi"),
                                            ("aarch64", None), ("aarch64", "uefi")])
def test_the_host_attaches_files(arch, firmware):
    files = [Attachment("first", b"run=kernel.*"), Attachment("my, list", LONG_LIST)]
    report = boot(Guest(arch, firmware=firmware, attachments=files).command()).expect("ERROR")
    assert f"Bail out! my, list {MISTAKE}" in report.text
    assert report.comments("options") == ["run=kernel.* exit=poweroff"]


@pytest.mark.parametrize("firmware, hotkey", [("seabios", "t"), ("seabios", "f"), ("ovmf", "t")])
def test_the_stick_attaches_files_and_names_the_options_that_it_hides(tmp_path, firmware, hotkey):
    stick = Stick(tmp_path, "seed=1")
    stick.write("pmutest.cfg.txt", b"exit=poweroff")
    stick.write("pmutest.events", b"pmutest events 1\n" + b"\n" * 4096 + b"caf\xe9")
    with Machine(*FIRMWARE[firmware], *stick.plugged()) as machine:
        report = machine.choose(hotkey).last_report().expect("ERROR")
    assert f"Bail out! pmutest.events {MISTAKE}" in report.text
    assert report.comments("options") == ["exit=poweroff"]
    assert ("the options were read from pmutest.cfg.txt, and not from pmutest.cfg"
            in report.comments("note"))


@pytest.mark.parametrize("name, lasting", [('a "b= c', False), ("my new kernel.elf", True)])
def test_a_kernel_in_a_path_with_blanks(tmp_path, name, lasting):
    (tmp_path / "a b").mkdir()
    kernel = shutil.copy(X86_KERNEL, tmp_path / "a b" / name)
    guest = Guest("x86_64", kernel=str(kernel), options=[SHORT])
    report = boot(guest.command(lasting)).expect("MODEL-PASS")
    assert report.comments("options") == [f"exit=poweroff {SHORT}"]
