"""Compares the drivers' probes with the rules of Linux's, on a folder of CPUID dumps.

The dumps have the form of InstLatx64's: "CPUID LEAF: EAX-EBX-ECX-EDX [SL N]", one CPU after
another. A CPU is a dictionary from (leaf, sub-leaf) to its four registers.
"""
import argparse
import json
import re
import subprocess
import sys
from pathlib import Path

PROBE = Path(__file__).resolve().parents[2] / "build/checks/probe_cpuid"
LINE = re.compile(r"^CPUID +(\w{8})[ \t:]+(\w{8})[- ](\w{8})[- ](\w{8})[- ](\w{8})"
                  r"(?: \[SL (\w+)])?", re.MULTILINE)
LEAVES = {0, 1, 7, 0xa, 0x1a, 0x23, 0x80000000, 0x80000001, 0x8000001b, 0x80000022}
ALDER_AND_RAPTOR_LAKE = {0x97, 0x9a, 0xb7, 0xba, 0xbf}


def cpus_in(text):
    cpus = []
    for match in LINE.finditer(text):
        leaf, *words = (int(number, 16) for number in match.groups()[:5])
        if leaf == 0:
            cpus.append({})
        if cpus and leaf in LEAVES:
            earlier = sum(key[0] == leaf for key in cpus[-1])
            cpus[-1][leaf, int(match[6], 16) if match[6] else earlier] = tuple(words)
    return cpus


def probe(cpus):
    """What pmutest's drivers find on each CPU."""
    lines = "".join(" ".join(f"{number:x}" for key, words in cpu.items() for number in key + words)
                    + "\n" for cpu in cpus)
    done = subprocess.run([PROBE], input=lines, stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def cpuid(cpu, leaf, subleaf=0):
    last = cpu.get((leaf & 0x80000000, 0), (0,))[0]
    return cpu.get((leaf, subleaf), (0, 0, 0, 0)) if leaf <= last else (0, 0, 0, 0)


def low_bits(count):
    return (1 << count) - 1


def linux_intel(cpu, family, model):
    """intel_pmu_init() and update_pmu_cap()."""
    eax, _, ecx, edx = cpuid(cpu, 0xa)
    version, general, fixed = eax & 0xff, eax >> 8 & 0xff, edx & 0x1f
    if not version:
        return {"knc": 0x3} if (family, model) == (0xb, 1) else {}
    if 2 <= version < 5 and not cpuid(cpu, 1)[2] >> 31:
        fixed = max(fixed, 3)
    if (family == 6 and model in ALDER_AND_RAPTOR_LAKE and cpuid(cpu, 7)[3] >> 15 & 1
            and cpuid(cpu, 0x1a)[0] >> 24 == 0x40 and general + 2 <= 8 and fixed + 1 <= 4):
        general, fixed = general + 2, fixed + 1
    masks = low_bits(general), low_bits(fixed) * (version >= 2) | ecx * (version >= 5)
    if cpuid(cpu, 7, 1)[0] >> 8 & 1 and cpuid(cpu, 0x23)[0] & 2:
        masks = cpuid(cpu, 0x23, 1)[:2]
    return {"intel": masks[0] | masks[1] << 32}


def linux_amd(cpu):
    """amd_core_pmu_init() and get_ibs_caps()."""
    features = cpuid(cpu, 0x80000001)[2]
    counters = 6 if features >> 23 & 1 else 4
    if cpuid(cpu, 0x80000022)[0] & 1:
        counters = cpuid(cpu, 0x80000022)[1] & 0xf
    found = {"amd": low_bits(counters)}
    if features >> 10 & 1:
        capabilities = cpuid(cpu, 0x8000001b)[0]
        found["ibs"] = capabilities >> 1 & 3 if capabilities & 1 else 3
    return found


def linux(cpu):
    """The mask of counters that Linux finds for each PMU; None for a CPU without 64-bit mode."""
    _, ebx, ecx, edx = cpuid(cpu, 0)
    vendor = b"".join(word.to_bytes(4, "little") for word in (ebx, edx, ecx))
    signature = cpuid(cpu, 1)[0]
    family, model = signature >> 8 & 0xf, signature >> 4 & 0xf | signature >> 12 & 0xf0
    if not cpuid(cpu, 0x80000001)[3] >> 29 & 1:
        return None
    if vendor in (b"AuthenticAMD", b"HygonGenuine"):
        return linux_amd(cpu)
    if vendor in (b"CentaurHauls", b"  Shanghai  ") and family < 7:
        return {}
    return linux_intel(cpu, family, model)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    files = sorted(parser.parse_args().folder.rglob("*CPUID*.txt"))
    named = [(path, number, cpu) for path in files
             for number, cpu in enumerate(cpus_in(path.read_text(errors="replace")))
             if linux(cpu) is not None]
    if not named:
        parser.error("the folder has no *CPUID*.txt with a 64-bit CPU")
    differing = set()
    for (path, number, cpu), found in zip(named, probe([cpu for _, _, cpu in named])):
        counters = {name: pmu["counters"] for name, pmu in found.items()}
        if counters != linux(cpu) and path not in differing:
            differing.add(path)
            print(f"{path.name}, CPU {number}: pmutest finds {counters}, Linux {linux(cpu)}")
    print(f"{len(named)} CPUs in {len({path for path, _, _ in named})} dumps; "
          f"{len(differing)} dumps differ")
    return bool(differing)


if __name__ == "__main__":
    sys.exit(main())
