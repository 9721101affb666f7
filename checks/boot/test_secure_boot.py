"""`make sign`, under OVMF with Secure Boot on and the test key that Debian ships for it."""
import subprocess
from pathlib import Path

import pytest

from boot.media import OVMF, PC, SHORT, Machine, Stick, flash
from harness import ROOT

TEST_KEY = Path("/usr/share/ovmf/PkKek-1-snakeoil.key")
CERTIFICATE = TEST_KEY.with_suffix(".pem")
SECURE = [*PC, "-M", "smm=on", "-global", "driver=cfi.pflash01,property=secure,value=on",
          *flash(OVMF / "OVMF_CODE_4M.snakeoil.fd", OVMF / "OVMF_VARS_4M.snakeoil.fd")]
QUICK = f"{SHORT} exit=poweroff"


def make_sign(folder, key, certificate):
    return subprocess.run(["make", "-C", ROOT, "sign", f"KEY={key}", f"CERT={certificate}",
                           f"SIGNED={folder}"], stdin=subprocess.DEVNULL, capture_output=True,
                          text=True)


@pytest.fixture(scope="module")
def signed(tmp_path_factory):
    """The folder that it fills, from one file that holds both key and certificate."""
    folder = tmp_path_factory.mktemp("signed")
    key = subprocess.run(["openssl", "pkey", "-in", TEST_KEY, "-passin", "pass:snakeoil"],
                         check=True, stdout=subprocess.PIPE, text=True).stdout
    both = folder / "lab's key.pem"
    both.write_text(key + CERTIFICATE.read_text())
    made = make_sign(folder, both, both)
    assert made.returncode == 0, made.stderr
    (folder / "log").write_text(made.stdout + made.stderr)
    return folder


def test_the_key_is_in_no_image_or_log(signed):
    key = signed / "lab's key.pem"
    der = subprocess.run(["openssl", "pkey", "-in", key, "-outform", "DER"], check=True,
                         stdout=subprocess.PIPE).stdout
    secrets = [der[-64:], key.read_bytes().splitlines()[20]]
    outputs = sorted(path for path in signed.iterdir() if path != key)
    assert [path.name for path in outputs] == [
        "log", "pmutest-aarch64-signed.efi", "pmutest-riscv64-signed.efi",
        "pmutest-usb-signed.img", "pmutest-x86_64-signed.efi"]
    for path in outputs:
        content = path.read_bytes()
        assert not any(secret in content for secret in secrets), path


@pytest.mark.parametrize("shim", [False, True], ids=["directly", "through-shim"])
def test_the_signed_stick_boots(tmp_path, signed, shim):
    stick = Stick(tmp_path, QUICK, signed / "pmutest-usb-signed.img")
    if shim:
        subprocess.run(["sbsign", "--key", signed / "lab's key.pem", "--cert", CERTIFICATE,
                        "--output", tmp_path / "shim", "/usr/lib/shim/shimx64.efi"], check=True)
        stick.mtools("mren", "::EFI/BOOT/BOOTX64.EFI", "::EFI/BOOT/grubx64.efi")
        stick.write("EFI/BOOT/BOOTX64.EFI", (tmp_path / "shim").read_bytes())
    with Machine(*SECURE, "-smp", 2, *stick.plugged()) as machine:
        report = machine.last_report().expect("MODEL-PASS")
    assert report.comments("cpus") == ["0-1"]
    assert list(stick.reports().values()) == [report.text]


def test_the_unsigned_stick_is_refused(tmp_path):
    stick = Stick(tmp_path, QUICK)
    with Machine(*SECURE, *stick.plugged()) as machine:
        assert "Access Denied" in machine.until(rb"USB.*Access Denied|GRUB|TAP version")


@pytest.mark.parametrize("key, certificate, cause", [
    ("", "", "KEY=FILE CERT=FILE"),
    ("absent", CERTIFICATE, "cannot read KEY"),
    (CERTIFICATE, ROOT / "VERSION", "no X.509 certificate"),
    (CERTIFICATE, CERTIFICATE, "private key that belongs to CERT"),
])
def test_a_bad_key_is_named_and_leaves_nothing(tmp_path, key, certificate, cause):
    made = make_sign(tmp_path, key, certificate)
    assert made.returncode and cause in made.stderr
    assert not list(tmp_path.iterdir())
