"""libpfm4: the codes of event names, and whole lists. It knows only the host's architecture."""
import ctypes
import os
from typing import Iterator

from ..errors import Error, UsageError
from . import arm, x86
from .event_list import Event, EventList, LeftOut

# libpfm4, include/perfmon/pfmlib.h.
PFM_PLM0, PFM_PLM3 = 0x1, 0x8
PFM_OS_NONE = 0
PFM_PMU_TYPE_CORE = 1
PFM_ATTR_UMASK = 1
PFM_ERR_NOTSUPP = -1
PMU_ID_LIMIT = 4096  # the library has no call that gives PFM_PMU_MAX

# The event, its unit mask and its qualifiers. The kernel sets the mode, interrupt and enable bits.
X86_KERNELS_BITS = 0x530000
ARM_EVENT_NUMBER = 0xFFFF

# The register that takes an Intel event's second code, by its first or by its event number alone.
EXTRA_REGISTERS = {0x02B7: 0x1A7, 0xB7: 0x1A6, 0xBB: 0x1A7, 0x2A: 0x1A6, 0x2B: 0x1A7,
                   0xCD: 0x3F6, 0x100B: 0x3F6, 0x05D0: 0x3F6, 0xC6: 0x3F7}


class Encoding(ctypes.Structure):
    _fields_ = [("codes", ctypes.POINTER(ctypes.c_uint64)), ("name", ctypes.c_void_p),
                ("size", ctypes.c_size_t), ("count", ctypes.c_int), ("index", ctypes.c_int)]


NAMED = [("name", ctypes.c_char_p), ("description", ctypes.c_char_p), ("same_as", ctypes.c_char_p),
         ("size", ctypes.c_size_t), ("code", ctypes.c_uint64)]


class EventInfo(ctypes.Structure):
    _fields_ = [*NAMED, ("pmu", ctypes.c_int), ("type_and_index", ctypes.c_int * 2),
                ("attributes", ctypes.c_int), ("rest", ctypes.c_int * 2)]


class AttributeInfo(ctypes.Structure):
    _fields_ = [*NAMED, ("type", ctypes.c_int), ("rest", ctypes.c_int * 5)]


class PmuInfo(ctypes.Structure):
    _fields_ = [("name", ctypes.c_char_p), ("description", ctypes.c_char_p),
                ("size", ctypes.c_size_t), ("pmu", ctypes.c_int), ("type", ctypes.c_int),
                ("events", ctypes.c_int), ("first_event", ctypes.c_int), ("rest", ctypes.c_int * 4)]


class Library:
    def __init__(self, pmu: str = "") -> None:
        """Set to the named PMU, or else to the host's."""
        try:
            self._c = ctypes.CDLL("libpfm.so.4")
        except OSError:
            raise Error("event names need libpfm4: install it, or give a raw code") from None
        self._c.pfm_strerror.restype = ctypes.c_char_p
        self._c.pfm_terminate()
        if pmu:
            os.environ["LIBPFM_FORCE_PMU"] = pmu
        result = self._c.pfm_initialize()
        os.environ.pop("LIBPFM_FORCE_PMU", None)
        if result == PFM_ERR_NOTSUPP:
            raise UsageError(f"libpfm4 does not know {pmu or 'the CPU of this host'}")
        self._check(result)

    def _check(self, result: int) -> None:
        if result:
            raise Error(f"libpfm4: {self._c.pfm_strerror(result).decode()}")

    def event(self, index: int) -> EventInfo:
        info = EventInfo(size=ctypes.sizeof(EventInfo))
        self._check(self._c.pfm_get_event_info(index, PFM_OS_NONE, ctypes.byref(info)))
        return info

    def core_pmus(self) -> dict[str, PmuInfo]:
        found = {}
        for number in range(PMU_ID_LIMIT):
            info = PmuInfo(size=ctypes.sizeof(PmuInfo))
            # An error means that this build of the library has no PMU of that number.
            if not self._c.pfm_get_pmu_info(number, ctypes.byref(info)):
                if info.type == PFM_PMU_TYPE_CORE:
                    found[info.name.decode()] = info
        return found

    def names(self, pmu: PmuInfo) -> Iterator[tuple[str, bytes | None]]:
        """Each event with each of its unit masks, and the name for which it is an alias."""
        index = pmu.first_event
        while index != -1:
            event, masks = self.event(index), []
            for number in range(event.attributes):
                info = AttributeInfo(size=ctypes.sizeof(AttributeInfo))
                self._check(self._c.pfm_get_event_attr_info(index, number, PFM_OS_NONE,
                                                            ctypes.byref(info)))
                if info.type == PFM_ATTR_UMASK:
                    masks.append((f".{info.name.decode()}", info.same_as))
            for suffix, same_as in masks or [("", None)]:
                yield event.name.decode() + suffix, event.same_as or same_as
            index = self._c.pfm_get_event_next(index)

    def encode(self, name: str) -> tuple[list[int], int]:
        """The values of the event's registers, and its index."""
        codes = (ctypes.c_uint64 * 8)()
        encoding = Encoding(codes=codes, size=ctypes.sizeof(Encoding), count=len(codes))
        result = self._c.pfm_get_os_event_encoding(os.fsencode(name), PFM_PLM0 | PFM_PLM3,
                                                   PFM_OS_NONE, ctypes.byref(encoding))
        if result:
            raise LeftOut(f"{self._c.pfm_strerror(result).decode()} in libpfm4")
        mask = ARM_EVENT_NUMBER if os.uname().machine == "aarch64" else ~X86_KERNELS_BITS
        return [codes[0] & mask, *codes[1:encoding.count]], encoding.index


def encode(name: str, arch: str) -> int:
    """The code for the kernel's event=."""
    if arch != os.uname().machine:
        raise UsageError(f"event={name}: this host's libpfm4 has no {arch} events; give a number")
    pmu, _, event = name.rpartition("::")
    library = Library(pmu)
    try:
        codes, index = library.encode(name)
    except LeftOut as reason:
        hint = "" if pmu else f"; for another CPU than the host's, name it, as in skl::{event}"
        raise UsageError(f"event={name}: {reason}{hint}") from None
    if library.event(index).pmu not in (core.pmu for core in library.core_pmus().values()):
        raise UsageError(f"event={name} is a generic or uncore event: use the CPU's own name")
    if len(codes) > 1:
        raise UsageError(f"event={name} needs a second register; only --events sets one")
    return codes[0]


def _x86_event(name: str, codes: list[int], cpu: x86.Cpu | None) -> Event:
    code = codes[0]
    event = Event(name, code, x86.counters_for(code, cpu.limits if cpu else None),
                  core=cpu.core if cpu else 0)
    if len(codes) > 1:
        register = EXTRA_REGISTERS.get(code & 0xFFFF, EXTRA_REGISTERS.get(code & x86.EVENT))
        if not register or len(codes) > 2:
            raise LeftOut("it needs a register that pmutest does not know")
        event.msr = register, codes[1]
    is_architectural = cpu and (cpu.vendor, cpu.family) == (x86.INTEL, 6)
    return x86.finish_intel_event(event) if is_architectural else event


def read(pmu: str) -> EventList:
    """Every event of a core PMU such as "icx"."""
    known = Library().core_pmus()
    pmu = pmu.lower()
    if pmu not in known:
        raise UsageError(f"{pmu} is no file, and no core PMU of this host's libpfm4; it has "
                         + ", ".join(sorted(known)))
    library, cpu = Library(pmu), x86.cpu_named(pmu)
    found = EventList(f"libpfm4's {pmu}",
                      x86.globs(cpu.vendor, cpu.family, cpu.models) if cpu else arm.globs_of(pmu))
    for name, same_as in library.names(library.core_pmus()[pmu]):
        try:
            if same_as:
                raise LeftOut("it is another name for a listed event")
            codes, _ = library.encode(f"{pmu}::{name.replace('.', ':', 1)}")
            found.add(Event(name, codes[0]) if pmu.startswith("arm_")
                      else _x86_event(name, codes, cpu))
        except LeftOut as reason:
            found.leave_out(name, reason)
    return found
