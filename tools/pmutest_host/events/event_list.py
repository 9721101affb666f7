"""An event list, and the text that the kernel reads. docs/reference/pmus.md has the format."""
import re
from dataclasses import dataclass, field
from typing import Iterator

from ..text import printable

HEADER = "pmutest events 1"
EVENT_LIMIT = 8192
NAME = re.compile(r"[A-Za-z0-9_][\w./:=-]{0,119}", re.ASCII)

# A list states those whose events it has. Each holds by the vendors' descriptions of the events.
RELATIONS = (
    "LONGEST_LAT_CACHE.MISS <= LONGEST_LAT_CACHE.REFERENCE",
    "LONGEST_LAT_CACHE.MISS <= LONGEST_LAT_CACHE.REFERENCES",
    "BR_MISP_RETIRED.ALL_BRANCHES <= BR_INST_RETIRED.ALL_BRANCHES",
    "BR_INST_RETIRED.ALL_BRANCHES <= INST_RETIRED.ANY_P",
    "BR_INST_RETIRED.COND <= BR_INST_RETIRED.ALL_BRANCHES",
    "BR_INST_RETIRED.COND_TAKEN + BR_INST_RETIRED.COND_NTAKEN = BR_INST_RETIRED.COND",
    "MEM_LOAD_RETIRED.L1_MISS <= MEM_INST_RETIRED.ALL_LOADS",
    "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED <= RETIRED_BRANCH_INSTRUCTIONS",
    "RETIRED_TAKEN_BRANCH_INSTRUCTIONS <= RETIRED_BRANCH_INSTRUCTIONS",
    "RETIRED_BRANCH_INSTRUCTIONS <= RETIRED_INSTRUCTIONS",
    "ex_ret_brn_misp <= ex_ret_brn",
    "ex_ret_brn_tkn <= ex_ret_brn",
    "ex_ret_brn <= ex_ret_instr",
    "L1D_CACHE_REFILL <= L1D_CACHE",
    "L1D_CACHE_RD + L1D_CACHE_WR = L1D_CACHE",
    "BR_MIS_PRED_RETIRED <= BR_RETIRED",
    "BR_RETIRED <= INST_RETIRED",
)


class LeftOut(Exception):
    """Why an event cannot go into the list."""


@dataclass
class Event:
    name: str
    code: int
    counters: str = ""  # such as "0-3", or "unknown"; empty if any counter may count it
    msr: tuple[int, int] | None = None  # the extra register, and its value
    core: int = 0  # Intel's core type, where a hybrid CPU's cores differ

    def line(self) -> str:
        words = ["event", self.name, f"{self.code:#06x}"]
        if self.counters:
            words.append(f"counters={self.counters}")
        if self.msr:
            words.append("msr={:#x}:{:#x}".format(*self.msr))
        if self.core:
            words.append(f"core={self.core:#x}")
        return " ".join(words)


@dataclass
class EventList:
    source: str
    cpus: list[str] = field(default_factory=list)  # globs of a report's `# cpu:` line
    events: dict[str, Event] = field(default_factory=dict)  # by name in lower case
    left_out: dict[str, list[str]] = field(default_factory=dict)  # names, by reason

    def add(self, event: Event) -> None:
        if not NAME.fullmatch(event.name):
            raise LeftOut("the name is too long, or has characters that a list cannot hold")
        if self.events.get(event.name.lower(), event) != event:
            raise LeftOut("an earlier event has this name")
        if len(self.events) == EVENT_LIMIT:
            raise LeftOut(f"a list holds at most {EVENT_LIMIT:,} events")
        self.events[event.name.lower()] = event

    def leave_out(self, name: str, reason: LeftOut) -> None:
        self.left_out.setdefault(str(reason), []).append(name)

    def lines(self) -> Iterator[str]:
        yield HEADER
        yield f"# From {printable(self.source)}"
        yield from (f"cpu {glob}" for glob in self.cpus)
        yield from (event.line() for event in self.events.values())
        for relation in RELATIONS:
            if all(name.lower() in self.events for name in relation.split()[::2]):
                yield f"relation {relation}"
        for reason, names in self.left_out.items():
            yield from (f"# Left out: {printable(name[:200])}: {reason}" for name in names)
