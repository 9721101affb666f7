"""A second build, in another folder and at another time, gives the same kernels."""
import os
import shutil
import subprocess

from machines import BUILD, ROOT

KERNELS = ["pmutest-x86_64.elf", "pmutest-aarch64.img", "pmutest-x86_64.efi",
           "pmutest-aarch64.efi"]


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
