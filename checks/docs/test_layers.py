"""The dependency rules of the manual's page on the architecture, in includes and in links."""
import functools
import graphlib
import re
import subprocess
from pathlib import PurePath

import pytest

from harness import BUILD, ROOT

DRIVERS, MODELS = "drivers/pmu/", "drivers/model/"
# A file is in the layer with the longest prefix of its path, and may use that and earlier layers.
LAYERS = ["lib/", "arch/", "drivers/console/", "drivers/watchdog/", DRIVERS, MODELS,
          "kernel/", "kernel/runner/", "kernel/report/", "kernel/screen/", "kernel/perfmon/",
          "kernel/script/", "kernel/steps/", "kernel/main.", "tests/support/", "tests/", "boot/"]
ARCHITECTURES = {"x86_64", "aarch64", "riscv64"}
# A driver or a test with one of these in its path is for one kind of PMU.
ONE_KIND = re.compile("x86_64|aarch64|armv8|itanium|riscv")
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])(.*?)[">]', re.M)
GENERATED = {"font_glyphs.inc"}
# The image's first address. A file that uses it only reads it, and calls nothing.
ADDRESSES = {"_start"}


def layer_of(path):
    return max((layer for layer in LAYERS if path.startswith(layer)), key=len, default=None)


def is_for_one_kind(path):
    return ONE_KIND.search(path) and not path.startswith("tests/portable/")


def broken_rule(user, used):
    """Why the first file may not depend on the second, or None."""
    if ".." in used or not layer_of(used):
        return "name it by its path from the root"
    if LAYERS.index(layer_of(used)) > LAYERS.index(layer_of(user)):
        return "it lies in a later layer"
    if (layer_of(user), layer_of(used)) == (MODELS, DRIVERS):
        return "a model shares nothing with a driver"
    if user.startswith("tests/") and layer_of(used) == DRIVERS:
        if ONE_KIND.search(used) and not is_for_one_kind(user):
            return "a portable test knows no driver"
    return None


def sources():
    for top in sorted({layer.partition("/")[0] for layer in LAYERS}):
        for path in sorted((ROOT / top).rglob("*.[chS]")):
            yield str(path.relative_to(ROOT)), path.read_text()


def includes():
    return [(path, header) for path, text in sources() for bracket, header in INCLUDE.findall(text)
            if (bracket == '"' or (ROOT / header).exists()) and header not in GENERATED]


@functools.cache
def links(arch):
    """Each source with those whose symbols it uses, whichever header declares them."""
    folder = f"build/{arch}/"
    objects = (BUILD / arch / "objects").read_text().split()
    listing = subprocess.check_output(["nm", "-A", "-P", "-g", *objects], cwd=ROOT, text=True)
    homes, uses = {}, []
    for path, symbol, kind in re.findall(rf"^{folder}(\S+)\.o: (\S+) (\S)", listing, re.M):
        if kind in "Uvw":
            uses.append((path, symbol))
        elif symbol not in ADDRESSES:
            homes[symbol] = path
    return sorted({(path, homes[symbol]) for path, symbol in uses if symbol in homes})


def find_circle(dependencies):
    """Files of which each uses the next, and the last is the first again; or None."""
    sorter = graphlib.TopologicalSorter()
    for user, used in dependencies:
        sorter.add(user, used)
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        return error.args[1][::-1]
    return None


def expect_sound(dependencies):
    assert len(dependencies) > 100
    assert not [f"{user} uses {used}: {why}" for user, used in dependencies
                if (why := broken_rule(user, used))]


def test_includes():
    expect_sound(includes())


@pytest.mark.parametrize("arch", sorted(ARCHITECTURES))
def test_links(arch):
    expect_sound(links(arch))


@pytest.mark.parametrize("arch", sorted(ARCHITECTURES))
def test_no_files_call_each_other_in_a_circle(arch):
    circle = find_circle(links(arch))
    assert not circle, " uses ".join(circle)


@pytest.mark.parametrize("used", ["kernel/runner/cpu_job.c", "kernel/runner/runner.c"])
def test_a_circle_would_be_caught(used):
    """The added link closes a circle of two files, or a longer one."""
    runner = [link for link in links("x86_64") if link[0].startswith(("kernel/main", "kernel/run"))]
    assert not find_circle(runner)
    circle = find_circle([*runner, ("kernel/runner/case.c", used)])
    assert {"kernel/runner/case.c", used} <= set(circle)


def test_only_an_architectures_own_sources_include_its_headers():
    assert not [(path, header) for path, header in includes()
                if ARCHITECTURES & set(PurePath(header).parts) - set(PurePath(path).parts)]


def test_no_source_asks_for_its_architecture():
    assert not [path for path, text in sources()
                if re.search(r"\b__(x86_64|amd64|i386|aarch64|arm_|ARM_|riscv)", text)]


def test_no_portable_test_asks_for_a_vendor():
    assert not [path for path, text in sources()
                if path.startswith("tests/") and not is_for_one_kind(path) and "VENDOR_" in text]


@pytest.mark.parametrize("user, used", [
    ("lib/options.c", "arch/cpu.h"),
    ("lib/options.c", "../kernel/runner/test.h"),
    ("lib/options.c", "lib/../kernel/runner/test.h"),
    ("drivers/pmu/armv8/armv8.c", "model/core.h"),
    ("drivers/pmu/armv8/armv8.c", "drivers/model/core/core.h"),
    ("drivers/model/core/core.c", "drivers/pmu/pmu.h"),
    ("drivers/pmu/pmu.c", "drivers/model/model.h"),
    ("kernel/cpus.c", "kernel/runner/case.h"),
    ("kernel/runner/case.c", "kernel/report/report.h"),
    ("kernel/runner/case.c", "kernel/perfmon/context.h"),
    ("kernel/report/report.c", "kernel/screen/screen.h"),
    ("kernel/report/report.c", "kernel/main.h"),
    ("tests/support/counting.c", "tests/portable/count/basic.c"),
    ("tests/portable/count/basic.c", "drivers/pmu/armv8/armv8.h"),
])
def test_a_wrong_dependency_would_be_caught(user, used):
    assert broken_rule(user, used)
