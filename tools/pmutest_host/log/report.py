"""What one boot reported. docs/reference/report.md describes the lines that it comes from."""
import re
from collections import Counter
from dataclasses import dataclass, field

from . import cpulist

EXIT_CODES = {"PASS": 0, "MODEL-PASS": 0, "FAIL": 1, "NO-PMU": 3, "ERROR": 4}

# Where a test ran in several passes, the latest of these stands for all.
OUTCOMES = ("skip", "pass", "unexpected-pass", "known", "fail")
PASSING = ("pass", "unexpected-pass")
FAILING = ("known", "fail")

SOFTWARE = ("soft", "kernel")


def is_native(name: str) -> bool:
    """Whether a test or a PMU of this name is the machine's own."""
    return name.partition(".")[0] not in ("model", *SOFTWARE)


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
    # Facts, histograms, timelines and retries: by test, then by key.
    findings: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    passes: int = 0
    remarks: list[str] = field(default_factory=list)  # the reader's own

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
