"""Reads a script into steps. kernel/script/parse.c is the authority on what may be run."""
import re
from dataclasses import dataclass, field

from ..errors import UsageError
from .source import HEADER, numbered_words

NUMBER = r"(?:0x[0-9a-f]{1,16}|\d{1,20})"
REGISTER = r"[\w().]+"
LEVEL = r"(?: (?P<level>user|guest))?"
TRAPS = r"(?: (?P<traps>traps(?: protection| undefined)?))?"
FORMS = {
    "write": rf" (?P<register>{REGISTER}) (?P<value>-?{NUMBER}){LEVEL}(?P<forced> forced)?{TRAPS}",
    "read": rf" (?P<register>{REGISTER}){LEVEL}(?P<forced> forced)?(?: as (?P<name>[a-z]))?{TRAPS}",
    "run": rf" (?P<workload>\w+) (?P<loops>{NUMBER}){LEVEL}(?: start (?P<start>{REGISTER}) "
           rf"(?P<open>{NUMBER}) stop (?P<stop>{REGISTER}) (?P<shut>{NUMBER}))?",
    "expect": rf" (?P<name>[a-z]|interrupts)(?: (?:in|outside) (?P<code>\w+)|"
              rf"(?: - (?:(?P<other>[a-z])|(?P<offset>{NUMBER})))?"
              rf"(?: & (?P<mask>{NUMBER}))? (?:(?P<relation>[<>!]=) (?P<bound>{NUMBER})"
              rf"|= (?P<least>{NUMBER})(?: to (?P<most>{NUMBER}))?))",
    "wait": rf" interrupts (?P<count>{NUMBER})",
    "repeat": rf" (?P<count>{NUMBER})",
    "reset": " (?:interrupts|(?P<pmu>pmu))",
    "mask": " interrupts",
    "unmask": " interrupts",
    "on": " interrupt",
    "sleep": "",
    "end": "",
}


@dataclass
class Step:
    where: str  # the file and line, for a message
    text: str
    action: str
    parts: dict[str, str]  # in lower case; empty where the step has no such part

    def __getitem__(self, part: str) -> str:
        return self.parts.get(part, "")

    def number(self, part: str) -> int:
        text = self[part]
        number = int(text, 16 if "x" in text else 10)
        if abs(number) >> 64:
            raise self.refusal(f"{text} has more than 64 bits")
        return number

    def refusal(self, why: str) -> UsageError:
        return UsageError(f"{self.where}: {why}")


@dataclass
class Script:
    pmu: str
    steps: list[Step] = field(default_factory=list)
    handler: list[Step] | None = None  # None: the usual one

    def all_steps(self) -> list[Step]:
        return [*(self.handler or []), *self.steps]


def _step(where: str, words: list[str]) -> Step:
    text, action = " ".join(words), words[0].lower()
    match = action in FORMS and re.fullmatch(action + FORMS[action], text.lower(), re.ASCII)
    if not match:
        raise UsageError(f"{where}: this is no step: {text[:80]}")
    return Step(where, text, action, match.groupdict(""))


def _check_names(script: Script) -> None:
    known = {"", "interrupts", *(step["name"] for step in script.handler or [])}
    for step in script.steps:
        if step.action == "read":
            known.add(step["name"])
        elif unknown := {step["name"], step["other"]} - known:
            raise step.refusal(f"no earlier line reads a register as {min(unknown)}")


def parse(name: str, text: str) -> Script:
    lines = [(f"{name} line {number}", words) for number, words in numbered_words(text)]
    if " ".join(lines[0][1]).lower() != HEADER:
        raise UsageError(f"{lines[0][0]}: this pmutest reads '{HEADER}'")
    if len(lines) < 3 or len(lines[1][1]) != 2 or lines[1][1][0].lower() != "pmu":
        raise UsageError(f"{lines[:2][-1][0]}: expected 'pmu NAME', and then the steps")
    script = Script(lines[1][1][1].lower())
    into, depth = script.steps, 0
    for step in (_step(*line) for line in lines[2:]):
        if into is not script.steps and step.action not in ("read", "write", "end"):
            raise step.refusal("a handler can only read and write")
        if step.action == "on":
            if depth or script.handler is not None:
                raise step.refusal("a script has one handler, outside any repeat")
            into = script.handler = []
        elif step.action == "end" and into is not script.steps:
            into = script.steps
        else:
            depth += (step.action == "repeat") - (step.action == "end")
            if depth < 0:
                raise step.refusal("this end has no repeat")
            into.append(step)
    if depth or into is not script.steps:
        raise UsageError(f"{lines[-1][0]}: the script stops here, and an end is missing")
    _check_names(script)
    return script
