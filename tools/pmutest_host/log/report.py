"""What one boot reported. docs/reference/report.md describes the lines that it comes from."""
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from . import cpulist

EXIT_CODES = {"PASS": 0, "MODEL-PASS": 0, "FAIL": 1, "NO-PMU": 3, "ERROR": 4}

# Where a test ran in several passes, the latest of these stands for all.
OUTCOMES = ("skip", "pass", "unexpected-pass", "known", "fail")
PASSING = ("pass", "unexpected-pass")
FAILING = ("known", "fail")

SOFTWARE = ("soft", "kernel")
# Where an event has several lines, the earliest of these stands for all.
EVENT_KINDS = ("faulty", "noisy", "exact", "silent", "untested")


def is_native(name: str) -> bool:
    """Whether a test or a PMU of this name is the machine's own."""
    return name.partition(".")[0] not in ("model", *SOFTWARE)


class Extent(NamedTuple):
    """The CPUs, or the counters, on which a test failed and on which it ran. 0 is unknown."""

    failed: int
    ran: int


class Event(NamedTuple):
    kind: str
    text: str

    def exact_count(self) -> str:
        """Its text without the list of workloads that moved it, to which chance can add."""
        return self.text.split("; ", 1)[-1] if self.kind == "exact" else ""


@dataclass(slots=True)
class Result:
    name: str
    outcome: str
    reason: str = ""
    runs: int = 1
    failures: int = 0
    details: dict[str, int | str] = field(default_factory=dict)
    registers: dict[str, int | str] = field(default_factory=dict)

    @property
    def pmu(self) -> str:
        """Such as "intel" or "model.intel"."""
        return ".".join(self.name.split(".")[:2 if self.name.startswith("model.") else 1])

    def extent(self, what: str) -> Extent:
        """`what` is "CPU" or "counter"."""
        text = str(self.details.get("failed_on", ""))
        if match := re.search(rf"{what}s? ([\d,-]+)(?: of ([\d,-]+))?", text):
            return Extent(cpulist.parse(match[1]), cpulist.parse(match[2] or ""))
        return Extent(cpulist.parse(str(self.details.get(what.lower(), ""))), 0)

    def where(self) -> str:
        """Such as "CPUs 2-3, counter 6"."""
        parts = []
        for what in ("CPU", "counter"):
            failed, ran = self.extent(what)
            if failed.bit_count() > 1 and failed == ran:
                parts.append(f"every {what}")
            elif failed:
                parts.append(f"{what}{'s' * (failed.bit_count() > 1)} {cpulist.spell(failed)}")
        return ", ".join(parts)

    def headline(self) -> str:
        """The failure in one line."""
        values = ", ".join(f"{key} {self.details[key]}" for key in ("expected", "observed")
                           if key in self.details)
        what = self.details.get("check") or self.details.get("rule") or "failed"
        return f"{what}: {values}" if values else str(what)

    def detail_lines(self) -> list[str]:
        lines = [f"{key}: {value}" for key, value in self.details.items()]
        if self.runs > 1:
            lines.append(f"failed in {self.failures} of {self.runs} passes")
        if self.registers:
            lines += ["registers:"] + [f"  {key}: {v}" for key, v in self.registers.items()]
        return lines


class Fault(NamedTuple):
    """A failure, and those that follow from it."""

    cause: Result
    followers: list[Result]


@dataclass(slots=True)
class Pmu:
    name: str
    cpus: int
    features: dict[str, str]


@dataclass(slots=True)
class Report:
    verdict: str = "ERROR"
    cause: str = ""  # of ERROR or NO-PMU
    intact: bool = False  # whole, and with the right checksum
    results: dict[str, Result] = field(default_factory=dict)
    comments: dict[str, list[str]] = field(default_factory=dict)
    # Facts, histograms, timelines, retries, deviations and steps: by test, then by key.
    findings: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    passes: int = 0
    remarks: list[str] = field(default_factory=list)  # the reader's own
    other_boots: list[str] = field(default_factory=list)  # the remarks on those that did not pass
    events: dict[str, dict[str, Event]] = field(default_factory=dict)  # by PMU, then by name

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    def all(self, key: str) -> list[str]:
        return self.comments.get(key, [])

    def first(self, key: str) -> str:
        return next(iter(self.all(key)), "")

    def host(self, key: str) -> list[str]:
        return [text[len(key) + 2:] for text in self.all("host") if text.startswith(f"{key}: ")]

    def having(self, *outcomes: str) -> list[Result]:
        return [result for result in self.results.values() if result.outcome in outcomes]

    def faults(self, outcome: str = "fail") -> list[Fault]:
        """The results with this outcome, each folded under the first cause that it follows."""
        chosen = {result.name: result for result in self.having(outcome)}
        causes: dict[str, str] = {}
        for name in chosen:
            chain: dict[str, None] = {}
            while name not in causes and name not in chain:
                chain[name] = None
                earlier = str(chosen[name].details.get("follows"))
                name = earlier if earlier in chosen else name
            causes.update(dict.fromkeys(chain, causes.get(name, name)))
        faults = {name: Fault(chosen[name], []) for name in chosen if causes[name] == name}
        for name, result in chosen.items():
            if name not in faults:
                faults[causes[name]].followers.append(result)
        return list(faults.values())

    def found(self, test: str, key: str) -> list[str]:
        return self.findings.get(test, {}).get(key, [])

    def deviations(self) -> dict[str, list[str]]:
        return {test: by_key["deviation"] for test, by_key in self.findings.items()
                if "deviation" in by_key}

    def events_by_kind(self, pmu: str) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {kind: [] for kind in EVENT_KINDS}
        for name, event in self.events[pmu].items():
            names[event.kind].append(name)
        return {kind: each for kind, each in names.items() if each}

    def identity(self) -> dict[str, str]:
        return dict(text.partition(": ")[::2] for text in self.all("identity"))

    def machine(self) -> str:
        """Its maker, product and serial number, as far as they are known."""
        identity = self.identity()
        name = " ".join(identity[key] for key in ("maker", "product") if key in identity)
        number = next((f", {key} {identity[key]}" for key in ("serial", "uuid")
                       if identity.get(key)), "")
        return (name or self.first("machine") or self.first("cpu") or "unknown machine") + number

    def date(self) -> str:
        return self.first("date") or next(iter(self.host("date")), "")

    def seconds(self) -> dict[str, float]:
        """For each test, if `run` or `listen` timed it."""
        words = " ".join(self.host("milliseconds")).split()
        return {name: int(word) / 1000 for name, word in zip(self.results, words)
                if word.isdigit() and len(word) < 16}

    def finding_lines(self, test: str) -> list[str]:
        return [f"{key}: {text}" for key, texts in self.findings.get(test, {}).items()
                for text in texts]

    def counts(self) -> dict[str, int]:
        seen = Counter(result.outcome for result in self.results.values())
        return {"passed": seen["pass"] + seen["unexpected-pass"], "failed": seen["fail"],
                "known": seen["known"], "skipped": seen["skip"]}

    def counts_text(self) -> str:
        return ", ".join(f"{number} {what}" for what, number in self.counts().items())

    def pmus(self) -> list[Pmu]:
        found = []
        for text in self.all("pmu"):
            name, *words = text.split() or [""]
            features = {key: value for key, _, value in (word.partition("=") for word in words)}
            found.append(Pmu(name, cpulist.parse(features.pop("cpus", "")), features))
        return found

    def uses(self) -> dict[str, tuple[str, str]]:
        """From "PMU: USE" to the answer and its reason."""
        matches = (re.fullmatch(r"(.+?): (yes|no|unknown)(?:: (.*))?", t) for t in self.all("use"))
        return {match[1]: (match[2], match[3] or "") for match in matches if match}
