"""The kernel files are small, and a build in another folder gives the same images and packages."""
import os
import shutil
import subprocess

from harness import BUILD, ROOT

KERNELS = [path.name for pattern in ("elf", "bzImage", "img", "efi")
           for path in BUILD.glob(f"pmutest-*64.{pattern}")]
VERSION = (ROOT / "VERSION").read_text().strip()
PACKAGES = [f"pmutest-{VERSION}.tar.gz", f"pmutest_{VERSION}_all.deb"]


def test_each_kernel_file_is_under_1_mib():
    sizes = {name: (BUILD / name).stat().st_size for name in KERNELS}
    assert max(sizes.values()) < 1024 * 1024, sizes


def make(folder, *words, umask=0o022, **environment):
    subprocess.run(["make", "-s", "-j2", "-C", folder, *words], check=True, umask=umask,
                   stdout=subprocess.DEVNULL, env={**os.environ, "MAKEFLAGS": "", **environment})


def check_tarball(tarball, folder):
    subprocess.run(["tar", "-x", "-f", tarball, "-C", folder], check=True)
    top = folder / f"pmutest-{VERSION}"
    subprocess.run(["sha256sum", "--quiet", "-c", "SHA256SUMS"], cwd=top, check=True)
    subprocess.run([top / "bin/pmutest", "run", "--arch", "arm64", "--accel", "tcg",
                    "run=armv8.count.alive"], cwd=folder, check=True)
    assert {*KERNELS, "pmutest-usb.img", "pmutest.iso"} <= set(os.listdir(top / "images"))
    assert (top / "doc/notices/newlib.txt").stat().st_size


def test_two_builds_agree(tmp_path):
    copy = tmp_path / "else where"
    shutil.copytree(ROOT, copy, copy_function=shutil.copy,
                    ignore=lambda folder, _: ["build", ".git"] if folder == str(ROOT) else [])
    (copy / "build").mkdir()
    for fetched in BUILD.glob("*-packages"):
        (copy / "build" / fetched.name).symlink_to(fetched)
    make(copy, "dist", "deb", umask=0o077, TZ="UTC-9")
    for name in *KERNELS, "pmutest-usb.img", "pmutest.iso":
        same = (copy / "build" / name).read_bytes() == (BUILD / name).read_bytes()
        assert same, name

    first = [(copy / "build" / name).read_bytes() for name in PACKAGES]
    (copy / "README.md").touch()
    make(copy, "dist", "deb")
    same = first == [(copy / "build" / name).read_bytes() for name in PACKAGES]
    assert same
    check_tarball(copy / "build" / PACKAGES[0], tmp_path)
