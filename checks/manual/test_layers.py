"""Each folder includes only from those above it in docs/architecture.md."""
import re

from machines import ROOT

LAYERS = ["lib/", "arch/", "drivers/console/", "drivers/pmu/", "drivers/pmu/model/", "kernel/",
          "tests/", "boot/"]
MODEL = LAYERS.index("drivers/pmu/model/")


def layer_of(path):
    return max((index for index, layer in enumerate(LAYERS) if path.startswith(layer)),
               default=None)


def sources():
    for layer in ("lib", "arch", "drivers", "kernel", "tests", "boot"):
        for path in sorted((ROOT / layer).rglob("*.[chS]")):
            yield str(path.relative_to(ROOT)), path.read_text()


def includes():
    return [(path, header) for path, text in sources()
            for header in re.findall(r'^#include "(.*)"', text, re.M)
            if layer_of(header) is not None]


def test_no_include_points_down():
    assert len(includes()) > 100
    assert not [pair for pair in includes() if layer_of(pair[1]) > layer_of(pair[0])]


def test_no_model_includes_a_driver():
    assert not [(path, header) for path, header in includes()
                if layer_of(path) == MODEL and layer_of(header) == MODEL - 1]


def test_no_source_asks_for_its_architecture():
    assert not [path for path, text in sources() if re.search(r"__(x86_64|aarch64)__", text)]
