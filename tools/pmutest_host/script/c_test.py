"""The part of a test for kvm-unit-tests that is the same on every architecture."""
import re
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Iterator

from .steps import Script, Step


def part(name: str, **values: str) -> str:
    """A file of c/, with each value in place of its @NAME@."""
    text = (Path(__file__).parent / "c" / f"{name}.c.in").read_text(encoding="ascii")
    return re.sub(r"@([A-Z]+)@", lambda match: values[match[1].lower()], text)


def literal(number: int) -> str:
    if number < 10:
        return str(number)
    return f"{number:#x}" + "ull" * (number >> 31 > 0)


def quoted(step: Step) -> str:
    """The parser admits no quote, backslash or percent sign in a step."""
    return f'"{step.text}"'


class CTest(ABC):
    """A subclass gives the statements of one architecture, and the C that they rest on."""

    folder: str
    masking: dict[str, str]  # the statement for mask, and for unmask
    workloads: dict[str, str]  # each loop's body, without its decrement and branch

    def __init__(self, script: Script) -> None:
        self.script = script

    @abstractmethod
    def access(self, step: Step, checked: bool) -> Iterator[str]:
        """With `checked`, the statements report whether it trapped as the step says."""

    @abstractmethod
    def run(self, step: Step) -> Iterator[str]: ...

    @abstractmethod
    def head(self) -> str:
        """The includes, and the macro RUN(body, loops)."""

    @abstractmethod
    def support(self, handler: str | None) -> str:
        """The interrupt handler, which runs these statements, and `bool set_up(void)`."""

    def _expect(self, step: Step) -> Iterator[str]:
        if step["code"]:
            raise step.refusal("a C test cannot compare an address with a workload")
        value = step["name"]
        if step["other"] or step["offset"]:
            value += f" - {step['other'] or literal(step.number('offset'))}"
        if step["mask"]:
            value = f"({value})" if " " in value else value
            value += f" & {literal(step.number('mask'))}"
        spelled = {key: literal(number) if "x" in step[key] or number >> 31 else str(number)
                   for key in ("bound", "least", "most") if step[key]
                   for number in [step.number(key)]}
        if step["relation"]:
            holds = f"value {step['relation']} {spelled['bound']}"
        elif step["most"]:
            holds = f"value >= {spelled['least']} && value <= {spelled['most']}"
        else:
            holds = f"value == {spelled['least']}"
        shown = "%#lx" if "x" in step["bound"] + step["least"] else "%lu"
        yield f"value = {value};"
        yield f'report({holds}, "{step.text}: observed {shown}", value);'

    def _statements(self, step: Step, checked: bool) -> Iterator[str]:
        if step["level"] == "guest":
            raise step.refusal("kvm-unit-tests has no way to run a step at the guest level")
        if step.action in ("read", "write"):
            yield from self.access(step, checked or bool(step["traps"]))
        elif step.action == "run":
            if step["workload"] not in self.workloads:
                raise step.refusal(f"a C test can run only {', '.join(self.workloads)}")
            yield from self.run(step)
        elif step.action == "expect":
            yield from self._expect(step)
        elif step.action == "wait":
            yield f"wait_for_interrupts({step.number('count')});"
        elif step.action == "reset":
            if step["pmu"]:
                yield from ("reset_pmu();", self.masking["unmask"], "RUN(SPIN_LOOP, 1000);",
                            "reset_pmu();")
            yield "interrupts = 0;"
        elif step.action in self.masking:
            yield self.masking[step.action]
        elif step.action == "sleep":
            yield "sleep_briefly();"

    def _body(self, steps: list[Step], check_last: bool) -> str:
        lines, depth = [], 1
        for step in steps:
            if step.action == "repeat":
                index = f"i{depth}"
                lines.append("\t" * depth + f"for (u64 {index} = 0; {index} < "
                             f"{step.number('count')}; {index}++) {{")
                depth += 1
            elif step.action == "end":
                depth -= 1
                lines.append("\t" * depth + "}")
            else:
                lines += ["\t" * depth + statement for statement in
                          self._statements(step, check_last and step is steps[-1])]
        return "".join(f"{line}\n" for line in lines)

    def _workloads(self) -> str:
        used = {step["workload"] for step in self.script.steps} | {"spin_loop"}
        return "".join(f'#define {name.upper()} "{body}"\n'
                       for name, body in self.workloads.items() if name in used)

    def _comment(self, source: str) -> str:
        lines = [line.rstrip().replace("*/", "* /").replace("/*", "/ *").replace("??", "? ?")
                 for line in source.splitlines()]
        usage = [f"Save this as {self.folder}/pmu_steps.c in kvm-unit-tests, and build it with",
                 f"`make {self.folder}/pmu_steps.flat`. It takes the steps of this script:", ""]
        text = [*usage, *(f"  {line}" for line in lines if line.isprintable())]
        return "/*\n" + "".join(f" * {line}".rstrip(" \\") + "\n" for line in text) + " */\n"

    def text(self, source: str) -> str:
        script = self.script
        body = self._body(script.steps, check_last=True)
        handler = None if script.handler is None else self._body(script.handler, check_last=False)
        names = sorted({step["name"] for step in script.all_steps()} - {"", "interrupts"})
        actions = {step.action for step in script.steps}
        return "".join([
            "/* SPDX-License-Identifier: MIT */\n", self._comment(source), self.head(), "\n",
            self._workloads(), f"\nstatic volatile u64 {', '.join(['interrupts', *names])};\n",
            self.support(handler), part("wait") * ("wait" in actions),
            "\nstatic void take_steps(void)\n{\n", "\tu64 value;\n\n" * ("value" in body), body,
            "}\n\nint main(void)\n{\n\tif (set_up())\n\t\ttake_steps();\n"
            "\treturn report_summary();\n}\n"])
