"""What x86 event sources leave unsaid: the CPUs that a name stands for, and counter limits."""
from typing import Iterable, NamedTuple

from .event_list import Event, LeftOut

INTEL, AMD = "GenuineIntel", "AuthenticAMD"
BIG_CORE, SMALL_CORE = 0x40, 0x20  # CPUID.1AH:EAX[31:24]
FIRST_FIXED, FIXED_LIMIT = 32, 8

# Intel SDM vol. 3B, "Architectural Performance Monitoring"; AMD APM vol. 2 agrees.
EVENT, UMASK, ANY_THREAD = 0xFF, 0xFF00, 1 << 21
AMD_EVENT = 0xF000000FF

# The counters that may count an event number, where that is not all of them. The first match
# holds. From Intel's event files, and the constraints in Linux's arch/x86/events.
Limits = tuple[tuple[Iterable[int], str], ...]
ANY: Limits = ()
SANDY_BRIDGE: Limits = (((0x48, 0xA3), "2"), ((0xC0,), "1"), ((0xCD,), "3"), (range(256), "0-3"))
SKYLAKE: Limits = (((0xC0,), "unknown"), (range(256), "0-3"))
ICE_LAKE: Limits = (
    ((0x0D, 0x0E, 0x14, 0x2E, 0x3C, 0x5D, 0x5E, 0x9C, 0xA1, 0xA2, 0xA4, 0xA6, 0xB1, 0xEC), ""),
    (range(0xC0, 0xCE), ""), (range(256), "0-3"))
GOLDEN_COVE: Limits = (
    ((0x2E, 0x3C), ""), ((0xA4,), "0"), ((0xCD,), "unknown"),
    ((*range(0x90), 0xA3, *range(0xD0, 0xE0)), "0-3"))
ZEN: Limits = (((0x003,), "0,2,4"),)  # It can add more than 15 a cycle, and needs a pair.


class Cpu(NamedTuple):
    names: str  # libpfm4's, then those of Intel's files
    vendor: str
    family: int
    models: Iterable[int]
    limits: Limits | None = None  # None: not known
    core: int = 0


ALDER_LAKE = (0x97, 0x9A, 0xB7, 0xBA, 0xBF)
# From the map files of Intel's event lists and of Linux's perf.
CPUS = (
    Cpu("core", INTEL, 6, (0x0F, 0x17, 0x1D)),
    Cpu("atom bonnell", INTEL, 6, (0x1C, 0x26, 0x27, 0x35, 0x36)),
    Cpu("nhm nehalemep", INTEL, 6, (0x1A, 0x1E, 0x1F)),
    Cpu("nhm_ex nehalemex", INTEL, 6, (0x2E,)),
    Cpu("wsm westmereep-sp", INTEL, 6, (0x25,)),
    Cpu("wsm_dp westmereep-dp westmereex", INTEL, 6, (0x2C, 0x2F)),
    Cpu("snb sandybridge", INTEL, 6, (0x2A,), SANDY_BRIDGE),
    Cpu("snb_ep jaketown", INTEL, 6, (0x2D,), SANDY_BRIDGE),
    Cpu("ivb ivybridge", INTEL, 6, (0x3A,), SANDY_BRIDGE),
    Cpu("ivb_ep ivytown", INTEL, 6, (0x3E,), SANDY_BRIDGE),
    Cpu("hsw haswell", INTEL, 6, (0x3C, 0x45, 0x46), SANDY_BRIDGE),
    Cpu("hsw_ep haswellx", INTEL, 6, (0x3F,), SANDY_BRIDGE),
    Cpu("bdw broadwell", INTEL, 6, (0x3D, 0x47), SANDY_BRIDGE),
    Cpu("bdw_ep broadwellx broadwellde", INTEL, 6, (0x4F, 0x56), SANDY_BRIDGE),
    Cpu("skl skylake", INTEL, 6, (0x4E, 0x5E, 0x8E, 0x9E, 0xA5, 0xA6), SKYLAKE),
    Cpu("skx clx skylakex cascadelakex", INTEL, 6, (0x55,), SKYLAKE),
    Cpu("icl icelake tigerlake rocketlake", INTEL, 6, (0x7D, 0x7E, 0x8C, 0x8D, 0xA7), ICE_LAKE),
    Cpu("icx icelakex", INTEL, 6, (0x6A, 0x6C), ICE_LAKE),
    Cpu("spr emr sapphirerapids emeraldrapids", INTEL, 6, (0x8F, 0xCF), GOLDEN_COVE),
    Cpu("gnr graniterapids", INTEL, 6, (0xAD, 0xAE), GOLDEN_COVE),
    Cpu("adl_glc alderlake_goldencove", INTEL, 6, ALDER_LAKE, GOLDEN_COVE, BIG_CORE),
    Cpu("adl_grt alderlake_gracemont", INTEL, 6, (*ALDER_LAKE, 0xBE), None, SMALL_CORE),
    Cpu("slm silvermont", INTEL, 6, (0x37, 0x4A, 0x4C, 0x4D, 0x5A), ANY),
    Cpu("glm goldmont", INTEL, 6, (0x5C, 0x5F), ANY),
    Cpu("tmt snowridgex elkhartlake", INTEL, 6, (0x86, 0x96, 0x9C), ANY),
    Cpu("knl knm knightslanding", INTEL, 6, (0x57, 0x85)),
    Cpu("knc", INTEL, 0xB, (1,), ANY),
    Cpu("amd64_fam10h_barcelona", AMD, 0x10, (2,), ANY),
    Cpu("amd64_fam10h_shanghai", AMD, 0x10, (4, 5, 6), ANY),
    Cpu("amd64_fam10h_istanbul", AMD, 0x10, (8, 9), ANY),
    Cpu("amd64_fam15h_interlagos", AMD, 0x15, range(256)),
    Cpu("amd64_fam16h", AMD, 0x16, range(256), ANY),
    Cpu("amd64_fam17h amd64_fam17h_zen1", AMD, 0x17, range(0x30), ZEN),
    Cpu("amd64_fam17h_zen2", AMD, 0x17, range(0x30, 256), ZEN),
    Cpu("amd64_fam19h_zen3", AMD, 0x19, (*range(0x10), *range(0x20, 0x30), *range(0x40, 0x60)),
        ZEN),
    Cpu("amd64_fam19h_zen4", AMD, 0x19, (*range(0x10, 0x20), *range(0x60, 256)), ZEN),
    Cpu("amd64_fam1ah_zen5", AMD, 0x1A, (*range(0x30), *range(0x40, 0x50), *range(0x60, 0x80)),
        ZEN),
)


def cpu_named(name: str) -> Cpu | None:
    return next((cpu for cpu in CPUS if name.lower() in cpu.names.split()), None)


def globs(vendor: str, family: int, models: Iterable[int]) -> list[str]:
    """Globs of the report's `# cpu:` line. A whole row of sixteen models takes one."""
    wanted, spelt = set(models), []
    for row in range(16):
        present = [model for model in range(16 * row, 16 * row + 16) if model in wanted]
        spelt += [f"{row:x}?" if row else "?"] if len(present) == 16 else [
            f"{model:x}" for model in present]
    return [f"{vendor} family {family:#x} model 0x{model} *" for model in spelt]


def counters_for(code: int, limits: Limits | None) -> str:
    if limits is None:
        return "unknown"
    return next((counters for numbers, counters in limits if code & AMD_EVENT in numbers), "")


def finish_intel_event(event: Event) -> Event:
    """Event number 0 stands for a fixed counter, whose number is one less than the unit mask."""
    if event.code & ANY_THREAD:
        raise LeftOut("it counts the other thread of the core too")
    if not event.code & EVENT:
        fixed = (event.code & UMASK) // 256 - 1
        if not 0 <= fixed < FIXED_LIMIT:
            raise LeftOut("it is no event of a counter")
        event.counters = str(FIRST_FIXED + fixed)
    return event
