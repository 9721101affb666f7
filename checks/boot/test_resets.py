"""A machine that dies in a test, under UEFI."""
import re
import subprocess

from boot.media import FIRMWARE, WITH_OVMF, Machine, Stick
from boot.screen_reader import Watched, banner
from harness import ROOT, Report, reference_command

# It samples for as long as stretch= says, so the reset cannot miss it.
DEADLY = "ibs.soak.ibs_sampling"


def stick_without_menu(folder, options):
    stick = Stick(folder, options)
    stick.write("EFI/BOOT/BOOTX64.EFI", stick.read("boot/pmutest-x86_64.efi"))
    return stick


def test_a_test_that_resets_the_machine_twice_fails_by_name(tmp_path):
    stick = stick_without_menu(
        tmp_path, f"run=ibs.race.stop_window,{DEADLY},soft.events.* stretch=3600 cpus=0")
    command = [word for word in reference_command("amd-core") if word != "-no-reboot"]
    with Watched(tmp_path, *command, "-M", "q35", "-smbios", "type=1,serial=SN-0042", *WITH_OVMF,
                 *stick.plugged(), serial=True) as machine:
        boots = []
        for _ in range(2):
            boots.append(machine.until(f"# run: {DEADLY}\r\n".encode()))
            machine.ask("system_reset")
        boots.append(machine.until(rb"# result: \S+\r\n"))
        assert banner(machine.final_rows()) == "FAIL"
        code = machine.qr_code()
        machine.press("o").expect_stop()

    first, second, last = map(Report, boots)
    assert not first.comments("resumed")
    assert re.fullmatch(f"{DEADLY}: .* tried once more.*", *second.comments("resumed"))
    assert list(last.expect("FAIL").failed) == [DEADLY]
    assert "reset or froze" in last.failed[DEADLY] and DEADLY not in last.comments("run")
    assert last.results[-1].startswith("ok soft.")
    assert "serial: SN-0042" in last.comments("identity")
    assert code[0] == "pmutest FAIL" and code[1].endswith("SN-0042") and code[2] == DEADLY

    saved = stick.reports()
    assert len(saved) == 3 and last.text in saved.values()
    assert re.search(rb"\nrunning \n\n", stick.read("pmutest.progress"))
    stick.check_file_system()
    host = subprocess.run([ROOT / "tools/pmutest", "report", "-"], input="".join(boots), text=True,
                          capture_output=True)
    assert host.returncode == 1 and DEADLY in host.stdout


def test_one_machines_death_is_not_anothers(tmp_path):
    stick = stick_without_menu(tmp_path, "run=kernel.runner.drill drill=freeze")
    for serial in "A", "B":
        with Machine(*FIRMWARE["ovmf"], "-smbios", f"type=1,serial={serial}",
                     *stick.plugged()) as machine:
            assert "# resumed" not in machine.until(rb"# run: kernel.runner.drill\r\n")
        assert b"\nrunning kernel.runner.drill\n\n" in stick.read("pmutest.progress")
