"""Turns libpfm4's event names into the raw codes that the kernel's event= takes."""
import ctypes
import os
import re

from .errors import Error, UsageError

NUMBER = re.compile(r"0[xX][0-9a-fA-F]+|\d+")

# libpfm4, include/perfmon/pfmlib.h.
PFM_PLM0, PFM_PLM3 = 0x1, 0x8
PFM_OS_NONE = 0
PFM_PMU_TYPE_CORE = 1

# The event, its unit mask and its qualifiers. The kernel sets the mode, interrupt and enable bits.
X86_KERNELS_BITS = 0x530000
ARM_EVENT_NUMBER = 0xFFFF


class Encoding(ctypes.Structure):
    _fields_ = [("codes", ctypes.POINTER(ctypes.c_uint64)), ("name", ctypes.c_void_p),
                ("size", ctypes.c_size_t), ("count", ctypes.c_int), ("index", ctypes.c_int)]


class EventInfo(ctypes.Structure):
    _fields_ = [("texts", ctypes.c_char_p * 3), ("size", ctypes.c_size_t),
                ("code", ctypes.c_uint64), ("pmu", ctypes.c_int), ("rest", ctypes.c_int * 5)]


class PmuInfo(ctypes.Structure):
    _fields_ = [("texts", ctypes.c_char_p * 2), ("size", ctypes.c_size_t), ("pmu", ctypes.c_int),
                ("type", ctypes.c_int), ("rest", ctypes.c_int * 6)]


def _is_core_event(library: ctypes.CDLL, index: int) -> bool:
    event, pmu = EventInfo(size=ctypes.sizeof(EventInfo)), PmuInfo(size=ctypes.sizeof(PmuInfo))
    library.pfm_get_event_info(index, PFM_OS_NONE, ctypes.byref(event))
    library.pfm_get_pmu_info(event.pmu, ctypes.byref(pmu))
    return bool(pmu.type == PFM_PMU_TYPE_CORE)


def _library(pmu: str) -> ctypes.CDLL:
    """libpfm4, set to the named PMU, or else to the host's."""
    try:
        library = ctypes.CDLL("libpfm.so.4")
    except OSError:
        raise Error("event names need libpfm4: install it, or give a raw code") from None
    library.pfm_strerror.restype = ctypes.c_char_p
    library.pfm_terminate()
    if pmu:
        os.environ["LIBPFM_FORCE_PMU"] = pmu
    library.pfm_initialize()
    os.environ.pop("LIBPFM_FORCE_PMU", None)
    return library


def encode(name: str, arch: str) -> int:
    if arch != os.uname().machine:
        raise UsageError(f"event={name}: this host's libpfm4 has no {arch} events; give a number")
    pmu, _, event = name.rpartition("::")
    library = _library(pmu)
    codes = (ctypes.c_uint64 * 8)()
    encoding = Encoding(codes=codes, size=ctypes.sizeof(Encoding), count=len(codes))
    error = library.pfm_get_os_event_encoding(os.fsencode(name), PFM_PLM0 | PFM_PLM3, PFM_OS_NONE,
                                              ctypes.byref(encoding))
    if error:
        hint = "" if pmu else f"; for another CPU than the host's, name it, as in skl::{event}"
        raise UsageError(f"event={name}: {library.pfm_strerror(error).decode()} in libpfm4{hint}")
    if not _is_core_event(library, encoding.index):
        raise UsageError(f"event={name} is a generic or uncore event: use the CPU's own name")
    if encoding.count > 1:
        raise UsageError(f"event={name} needs a second register, and event= sets only one")
    return int(codes[0] & (ARM_EVENT_NUMBER if arch == "aarch64" else ~X86_KERNELS_BITS))


def translate(options: list[str], arch: str) -> tuple[list[str], dict[str, str]]:
    """Returns the options with codes for names, and each name's code."""
    codes: dict[str, str] = {}

    def code_of(name: str) -> str:
        if not name or NUMBER.fullmatch(name):
            return name
        return codes.setdefault(name, hex(encode(name, arch)))

    def rewrite(match: re.Match[str]) -> str:
        return "event=" + ",".join(map(code_of, match[1].strip('"').split(",")))

    return [re.sub(r"(?i)(?<!\S)event=(\S+)", rewrite, option) for option in options], codes
