"""The kernel files are small, and a build in another folder gives the same ones."""
import os
import shutil
import subprocess

from harness import BUILD, ROOT

KERNELS = ["pmutest-x86_64.elf", "pmutest-aarch64.img", "pmutest-x86_64.efi",
           "pmutest-aarch64.efi"]


def test_each_kernel_file_is_under_1_mib():
    sizes = {name: (BUILD / name).stat().st_size for name in KERNELS}
    assert max(sizes.values()) < 1024 * 1024, sizes


def test_two_builds_agree(tmp_path):
    copy = tmp_path / "elsewhere"
    shutil.copytree(ROOT, copy, copy_function=shutil.copy,
                    ignore=lambda folder, _: ["build", ".git"] if folder == str(ROOT) else [])
    packages = ROOT / os.environ.get("ARM64_PACKAGES", "build/arm64-packages")
    subprocess.run(["make", "-s", "-j2", "-C", copy, f"ARM64_PACKAGES={packages}",
                    *(f"build/{name}" for name in KERNELS)], check=True,
                   stdout=subprocess.DEVNULL, env={**os.environ, "MAKEFLAGS": "", "TZ": "UTC-9"})
    for name in KERNELS:
        same = (copy / "build" / name).read_bytes() == (BUILD / name).read_bytes()
        assert same, name
