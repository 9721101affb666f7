"""A script for Arm's PMUv3, as a test for kvm-unit-tests' arm/."""
import re
from typing import Iterator

from .c_test import CTest, literal, part, quoted
from .steps import Step

# The assembler knows these by the same names, or else by the encoding.
REGISTERS = re.compile(r"pm(cr|cnten(set|clr)|ovs(set|clr)|swinc|selr|xevtyper|xevcntr|userenr|"
                       r"ccntr|ceid[01]|ccfiltr|ev(cntr|typer)([12]?\d|30))_el0|"
                       r"pminten(set|clr)_el1|id_aa64dfr0_el1")
ENCODINGS = {"pmmir_el1": "s3_0_c9_c14_6"}
# It refuses to write these by name.
READ_ONLY = {"pmceid0_el0": "s3_3_c9_c12_6", "pmceid1_el0": "s3_3_c9_c12_7"}
WRITE_ONLY = {"pmswinc_el0": "s3_3_c9_c12_4"}

USUAL_HANDLER = "\tWRITE(pmovsclr_el0, READ(pmovsset_el0));\n"
TRAPS = {"": "== NO_TRAP", "traps": "!= NO_TRAP", "traps protection": "== TRAPPED",
         "traps undefined": "== UNDEFINED"}


def _register(step: Step, key: str, writes: bool) -> str:
    name = step[key]
    if not REGISTERS.fullmatch(name) and name not in ENCODINGS:
        raise step.refusal(f"a C test for armv8 cannot use {name.upper()} in this way")
    return {**ENCODINGS, **(READ_ONLY if writes else WRITE_ONLY)}.get(name, name)


class Arm64Test(CTest):
    folder = "arm"
    masking = {"mask": "local_irq_disable();", "unmask": "local_irq_enable();"}
    # As in arch/aarch64/workloads.c.
    workloads = {
        "spin_loop": "add x3, x3, #1; eor x2, x2, x3",
        "branch_loop": "cbz x0, 1f; cbnz x0, 2f; 1: udf #0; 2: b 3f; udf #0; 3:",
        "memory_loop": "ldr x3, [x1]; ldr x4, [x1, #64]; ldr x5, [x1, #128]; "
                       "str x3, [x1, #192]; str x4, [x1, #256]",
        "cache_miss_loop": "dc civac, x1; dsb sy; ldr x3, [x1]",
        "mispredict_loop": "eor x2, x2, x2, lsl #13; eor x2, x2, x2, lsr #7; "
                           "eor x2, x2, x2, lsl #17; tbz x2, #32, 1f; add x3, x3, #1; b 2f; "
                           "1: sub x3, x3, #1; b 2f; udf #0; 2:",
    }

    def _statement(self, step: Step) -> str:
        keep = f"{step['name']} = " * bool(step["name"])
        level = "_AT(AT_EL0, " if step["level"] else "("
        if step["forced"]:
            raise step.refusal("only x86 has forced emulation")
        if step.action == "read":
            if pending := re.fullmatch(r"gic_ispendr(\d\d?)", step["register"]):
                return f"{keep}pending_lines({int(pending[1])});"
            return f"{keep}READ{level}{_register(step, 'register', False)});"
        if step["register"] == "pmuirq_enable":
            return f"gic_{'enable' if step.number('value') else 'disable'}_irq(PMU_PPI);"
        return f"WRITE{level}{_register(step, 'register', True)}, {literal(step.number('value'))});"

    def access(self, step: Step, checked: bool) -> Iterator[str]:
        if not checked and not step["level"]:
            yield self._statement(step)
            return
        yield "trap = NO_TRAP;"
        yield self._statement(step)
        yield f"report(trap {TRAPS[step['traps']]}, {quoted(step)});"

    def run(self, step: Step) -> Iterator[str]:
        level = "AT_EL0" if step["level"] else "AT_EL1"
        loop = f"{step['workload'].upper()}, {step.number('loops')}"
        if step["start"]:
            yield (f"RUN_BETWEEN({level}, {loop}, {_register(step, 'start', True)}, "
                   f"{literal(step.number('open'))}, {_register(step, 'stop', True)}, "
                   f"{literal(step.number('shut'))});")
        else:
            yield f"RUN_AT({level}, {loop});" if step["level"] else f"RUN({loop});"

    def head(self) -> str:
        return part("arm64-head")

    def support(self, handler: str | None) -> str:
        steps = self.script.all_steps()
        statements = USUAL_HANDLER if handler is None else handler
        return "".join([
            part("arm64-pending") * any(step["register"].startswith("gic_") for step in steps),
            part("arm64-sleep") * any(step.action == "sleep" for step in steps),
            part("arm64-support",
                 handler="".join(f"\t{line}\n" for line in statements.splitlines()))])
