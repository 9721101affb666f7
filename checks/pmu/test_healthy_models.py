"""Without a fault, every model passes: in each shape, at any latency, and beside SMIs."""
import functools

import pytest

from harness import boot_arm, boot_x86

# What the report's pmu line must show, on each group of CPUs.
SHAPES = {
    "intel_v1": ["version=1 counters=2 width=40"],
    "intel_v2": ["version=2 counters=2 width=40 fixed=3 fixed_width=40"],
    "intel_v3": ["version=3 counters=4 width=48 fixed=3"],
    "intel_v4": ["version=4 counters=4 width=48 fixed=3"],
    "intel_v6": ["version=6 counters=10 width=48 fixed=4"],
    "intel_future": ["version=9 counters=16 width=56 fixed=8 fixed_width=52"],
    "intel_holes": ["version=5 counters=6 width=48 fixed=3"],
    "intel_single": ["version=2 counters=1 width=40"],
    "intel_hybrid": ["cpus=0 version=5 counters=8", "cpus=1 version=5 counters=6"],
    "amd_legacy": ["counters=4 width=48"],
    "amd_bulldozer": ["counters=6 width=48 core_extension=1"],
    "amd_core": ["counters=6 width=48 core_extension=1"],
}


def about(report, key, model):
    return [line for line in report.comments(key) if line.startswith(f"model.{model}")]


@functools.lru_cache
def boot_shape(shape, cpus=1):
    model = shape.split("_")[0]
    return boot_x86(f"pmu=model shape={shape} run=model.{model}.*", cpus=cpus)


@pytest.mark.parametrize("boot, models", [
    (boot_x86, {"intel", "amd"}),
    (functools.partial(boot_arm, icount=False), set()),
], ids=["x86_64", "aarch64"])
def test_every_model_passes(boot, models):
    report = boot("pmu=model", cpus=2).expect("MODEL-PASS")
    for model in models:
        for area in "count", "sample":
            assert any(name.startswith(f"model.{model}.{area}.") for name in report.passed)
    assert not report.known


@pytest.mark.parametrize("shape", SHAPES)
def test_shape_is_found_and_passes(shape):
    groups = SHAPES[shape]
    report = boot_shape(shape, len(groups)).expect("MODEL-PASS")
    found = about(report, "pmu", shape.split("_")[0])
    assert len(found) == len(groups)
    for line, expected in zip(found, groups):
        assert expected in line


@pytest.mark.parametrize("shape", ["u74", "p550", "c910", "x60", "ax45mp", "opensbi", "guest",
                                   "ignores_filters"])
def test_a_riscv_board_or_firmware_passes(shape):
    assert "model.riscv.counters.alive" in boot_shape(f"riscv_{shape}").expect("MODEL-PASS").passed


def test_counters_of_firmware_are_named():
    report = boot_shape("intel_firmware").expect("MODEL-PASS")
    assert "0,33" in about(report, "held", "intel")[0]


def test_smis_cause_retries_and_no_failure():
    report = boot_shape("intel_smi").expect("MODEL-PASS")
    assert any("SMI" in line for line in report.comments("retry"))


@pytest.mark.parametrize("timing", ["latency=0", "latency=300 jitter=700 seed=7"])
def test_any_latency_passes(timing):
    report = boot_x86(f"pmu=model {timing} run=model.intel.*,model.amd.*").expect("MODEL-PASS")
    assert timing.split()[0] in about(report, "model", "intel")[0]


@pytest.mark.parametrize("option, cause", [
    ("fault=no_such_fault", "no model has such a fault"),
    ("fault=counter", "no model has such a fault"),
    ("shape=intel_v2,no_such_shape", "no model has such a shape"),
    ("shape=intel_v1,intel_v2", "cannot be"),
    ("latency=1000001", "latency"),
    ("sweep=some", "sweep"),
])
def test_bad_option_is_named(option, cause):
    report = boot_x86(f"pmu=model {option}").expect("ERROR")
    assert any(line.startswith("Bail out!") and cause in line for line in report.text.splitlines())
