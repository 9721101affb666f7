"""The Arm CPUs that an event source stands for."""

# MIDR_EL1's implementer and part number, by libpfm4's name. From Arm's event files and Linux's
# cputype.h.
PARTS = {
    "arm_ac53": 0x41D03, "arm_ac55": 0x41D05, "arm_ac57": 0x41D07, "arm_ac72": 0x41D08,
    "arm_ac76": 0x41D0B, "arm_n1": 0x41D0C, "arm_v1": 0x41D40, "arm_n2": 0x41D49,
    "arm_v2": 0x41D4F, "arm_n3": 0x41D8E, "arm_v3": 0x41D84, "arm_xgene": 0x50000,
    "arm_thunderx2": 0x430AF, "arm_a64fx": 0x46001, "arm_kunpeng": 0x48D01,
}
ANY_CPU = "*MIDR 0x*"


def glob(implementer: int, part: int) -> str:
    """A glob of the report's `# cpu:` line, for any revision."""
    return f"*MIDR 0x{implementer:02x}??{part:03x}?*"


def globs_of(pmu: str) -> list[str]:
    return [glob(*divmod(PARTS[pmu], 0x1000))] if pmu in PARTS else []
