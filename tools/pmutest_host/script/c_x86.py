"""A script for Intel's or AMD's core PMU, as a test for kvm-unit-tests' x86/."""
import re
from typing import Iterator, NamedTuple

from .c_test import CTest, literal, part, quoted
from .steps import Script, Step


class Family(NamedTuple):
    """As in kernel/script/x86_64/registers.c."""

    first: int
    size: int = 1
    stride: int = 1
    width: str = ""  # of a counter


GENERAL, FIXED = "pmu.gp_counter_width", "pmu.fixed_counter_width"
MSRS = {
    "intel": {
        "IA32_PMC{}": Family(0xc1, 10, 1, GENERAL),
        "IA32_A_PMC{}": Family(0x4c1, 10, 1, GENERAL),
        "IA32_PERFEVTSEL{}": Family(0x186, 10),
        "IA32_FIXED_CTR{}": Family(0x309, 8, 1, FIXED),
        "IA32_PMC_GP{}_CTR": Family(0x1900, 32, 4, GENERAL),
        "IA32_PMC_GP{}_CFG_A": Family(0x1901, 32, 4),
        "IA32_PMC_FX{}_CTR": Family(0x1980, 8, 4, FIXED),
        "IA32_FIXED_CTR_CTRL": Family(0x38d),
        "IA32_PERF_GLOBAL_STATUS": Family(0x38e),
        "IA32_PERF_GLOBAL_CTRL": Family(0x38f),
        "IA32_PERF_GLOBAL_OVF_CTRL": Family(0x390),
        "IA32_PERF_GLOBAL_STATUS_SET": Family(0x391),
        "IA32_PERF_GLOBAL_INUSE": Family(0x392),
        "IA32_PERF_CAPABILITIES": Family(0x345),
        "IA32_DEBUGCTL": Family(0x1d9),
        "IA32_PEBS_ENABLE": Family(0x3f1),
        "IA32_MISC_ENABLE": Family(0x1a0),
        "MSR_SMI_COUNT": Family(0x34),
    },
    "amd": {
        "PERF_CTL{}": Family(0xc0010200, 16, 2),
        "PERF_CTR{}": Family(0xc0010201, 16, 2, GENERAL),
        "PERF_LEGACY_CTL{}": Family(0xc0010000, 4),
        "PERF_LEGACY_CTR{}": Family(0xc0010004, 4, 1, GENERAL),
        "PerfCntrGlobalStatus": Family(0xc0000300),
        "PerfCntrGlobalCtl": Family(0xc0000301),
        "PerfCntrGlobalStatusClr": Family(0xc0000302),
        "PerfCntrGlobalStatusSet": Family(0xc0000303),
    },
}

VECTORS = {"": "== 0", "traps": "!= 0", "traps protection": "== GP_VECTOR",
           "traps undefined": "== UD_VECTOR"}


class X86Test(CTest):
    folder = "x86"
    masking = {"mask": "cli();", "unmask": "sti();"}
    # As in arch/x86_64/workloads.c, but with the page in RBX: kvm-unit-tests keeps frame pointers.
    workloads = {
        "spin_loop": "add $1, %%rax; add $1, %%rdx",
        "branch_loop": "test %%r15, %%r15; jz 1f; jnz 2f; 1: ud2; 2: jmp 3f; ud2; 3:",
        "memory_loop": "mov (%%rbx), %%rax; mov 64(%%rbx), %%rdx; mov 128(%%rbx), %%rsi; "
                       "mov %%r15, 192(%%rbx); mov %%r15, 256(%%rbx)",
        "cache_miss_loop": "clflush 2048(%%rbx); mfence; lfence; mov 2048(%%rbx), %%rax; lfence",
        "mispredict_loop": "imul $1664525, %%r8, %%r8; add $1013904223, %%r8; js 1f; jmp 2f; "
                           "1: jmp 2f; ud2; 2:",
    }

    def __init__(self, script: Script) -> None:
        super().__init__(script)
        self._known = {pattern.format(n).lower(): (pattern.format(n), family, n)
                       for pattern, family in MSRS[script.pmu].items() for n in range(family.size)}
        self._defines: dict[str, int] = {}

    def _msr(self, step: Step, key: str = "register") -> str:
        if step[key] not in self._known:
            raise step.refusal(f"a C test for {self.script.pmu} cannot use {step[key].upper()} "
                               "in this way")
        if step[key] == "ia32_pebs_enable" and (step["start"] or step["value"].strip("0x")):
            raise step.refusal("a C test has no PEBS buffer")
        name, family, n = self._known[step[key]]
        name = name.removeprefix("MSR_")  # kvm-unit-tests has such names of its own
        self._defines[name] = family.first + n * family.stride
        return name

    def _value(self, step: Step) -> str:
        value = step.number("value")
        if value >= 0:
            return literal(value)
        width = step["register"] in self._known and self._known[step["register"]][1].width
        return f"{value}ull & (-1ull >> (64 - {width}))" if width else f"{value}ull"

    def _other_access(self, step: Step) -> str | None:
        """An access that is neither to an MSR nor by RDPMC, and cannot trap."""
        register = step["register"]
        if step["level"] or step["forced"] or step["traps"]:
            return None
        if step.action == "write":
            return {"lvtpc": f"apic_write(APIC_LVTPC, {self._value(step)})",
                    "cr4": f"write_cr4((read_cr4() & ~X86_CR4_PCE) | {self._value(step)})",
                    }.get(register)
        if match := re.fullmatch(r"cpuid\(0x([0-9a-f]{1,10})\)\.e([a-d])x", register):
            subleaf, leaf = divmod(int(match[1], 16), 1 << 32)
            return f"raw_cpuid({leaf:#x}, {subleaf}).{match[2]}"
        return {"lvtpc": "apic_read(APIC_LVTPC)", "cr4": "read_cr4() & X86_CR4_PCE"}.get(register)

    def access(self, step: Step, checked: bool) -> Iterator[str]:
        writes, keep = step.action == "write", f"{step['name']} = " * bool(step["name"])
        if other := self._other_access(step):
            yield f"{other};" if writes or keep else f"(void)({other});"
            if checked:
                yield f"report_pass({quoted(step)});"
            return
        pmc = not writes and re.fullmatch(r"rdpmc\((0x[0-9a-f]{1,8})\)", step["register"])
        index = pmc[1] if pmc else self._msr(step)
        instruction = "rdpmc" if pmc else "wrmsr" if writes else "rdmsr"
        if not (checked or step["level"] or step["forced"]):
            yield f"{keep}{instruction}({index}{f', {self._value(step)}' if writes else ''});"
            return
        if step["level"] and step["forced"]:
            raise step.refusal("a C test cannot force emulation in user mode")
        yield f"value = {self._value(step) if writes else 0};"
        if step["level"]:
            call = f"access_in_user({instruction.upper()}, {index}, &value)"
        elif writes:
            call = f"wrmsr{'_fep' * bool(step['forced'])}_safe({index}, value)"
        elif step["forced"]:
            call = f'__rdreg64_safe(KVM_FEP, "{instruction}", {index}, &value)'
        else:
            call = f"{instruction}_safe({index}, &value)"
        yield f"report({call} {VECTORS[step['traps']]}, {quoted(step)});"
        if keep:
            yield f"{keep}value;"

    def run(self, step: Step) -> Iterator[str]:
        macro = "RUN" + "_IN_USER" * bool(step["level"]) + "_BETWEEN" * bool(step["start"])
        operands = [step["workload"].upper(), str(step.number("loops"))]
        if step["start"] != step["stop"]:
            raise step.refusal("on this PMU, one register must both start and stop a run")
        if step["start"]:
            operands += [self._msr(step, "start"), literal(step.number("open")),
                         literal(step.number("shut"))]
        yield f"{macro}({', '.join(operands)});"

    def _in_user(self, *actions: str) -> bool:
        return any(step["level"] and step.action in actions for step in self.script.steps)

    def head(self) -> str:
        msrs = "".join(f"#define {name} {number:#x}\n" for name, number in self._defines.items())
        return part("x86-head", msrs=msrs) + part("x86-user") * self._in_user("run")

    def support(self, handler: str | None) -> str:
        is_intel = self.script.pmu == "intel"
        absent = f"{'!' * is_intel}pmu.is_intel || !this_cpu_has_pmu()"
        needs = f"needs {'an Intel' if is_intel else 'an AMD'} PMU"
        if any(step["forced"] for step in self.script.all_steps()):
            absent, needs = f"{absent} || !is_fep_available", f"{needs}, and forced emulation"
        statements = "\tinterrupts++;\n" + (part("x86-usual-handler") if handler is None
                                            else handler)
        return "".join([
            part("x86-user-access") * self._in_user("read", "write"),
            part("x86-sleep") * any(step.action == "sleep" for step in self.script.steps),
            part("x86-support", absent=absent, needs=needs,
                 handler="\tu64 value;\n\n" * ("value" in statements) + statements,
                 user="\tset_idt_entry(0x21, leave_ring_3, 3);\n" * self._in_user("run"))])
