"""Builds the report of one boot from its lines, and checks that none was lost."""
import re
import zlib

from ..errors import Error
from .report import EVENT_KINDS, EXIT_CODES, FAILING, OUTCOMES, Event, Report, Result

FORMAT = "format 1"
HEADER = "TAP version 13"

TEST_LIMIT = 20_000
# Bounds the memory that one report takes. Each kept line is charged for its bookkeeping too.
KEPT_LIMIT = 48 << 20
LINE_OVERHEAD = 400
LINES_FOR_EACH_KEY = 20_000
FINDINGS_FOR_EACH_TEST = 500
STEPS_FOR_EACH_TEST = 20_000
EVENTS_FOR_EACH_PMU = 16_384

FINDINGS = ("fact", "histogram", "timeline", "retry", "deviation", "step")
# Other programs print TAP too. Any one of these keys tells our report from theirs.
OUR_KEYS = ("pmutest", "build", "microcode", "probe", "pmu", "run", "checksum", "result")
# These go on in the next line with the same start, if they end in a backslash.
CONTINUED = ("# options: ", "# host: command: ")
EVENT = re.compile(rf"(\S+): (.+?): ({'|'.join(EVENT_KINDS)})(?:: ?(.*))?")
RESULT = re.compile(r"(not )?ok (\d{1,18}) - (\S+)(?: # (SKIP|TODO)(?: (.*))?)?")


class ReportParser:
    def __init__(self) -> None:
        self.report = Report()
        self.is_pmutest = False
        self.ended = False
        self.running = ""
        self.numbered = 0
        self.has_header = False
        self.awaits_reset = False  # its last line asked the host for one
        self._continued = ""
        self._crc = 0
        self._kept = 0
        self._seen: dict[str, str] = {}
        self._gap = ""
        self._failure: Result | None = None  # what the coming YAML block belongs to

    @property
    def stated_verdict(self) -> str:
        return self._seen.get("result", "")

    @property
    def place(self) -> str:
        return f"in {self.running}" if self.running else f"after {self.numbered} results"

    def add(self, line: str) -> None:
        if not line.startswith("# host:"):
            self.awaits_reset = line == "# request: reset"
        if line[0] == "#":
            key, _, text = line[2:].partition(":")
            if self._continued and line.startswith(self._continued):
                self._keep(line)
                texts = self.report.comments[key]
                texts[-1] = texts[-1][:-1] + line[len(self._continued):]
            else:
                self._comment(key, text[1:])
            self._continued = ""
            if line[-1] == "\\":
                self._continued = next(filter(line.startswith, CONTINUED), "")
            if key == "host" or key == "checksum":
                return
        elif line[0] == " ":
            self._detail(line)
        elif result := RESULT.fullmatch(line):
            self._result(*result.groups(""))
        elif line.startswith("1.."):
            self._seen["plan"] = line[3:].partition(" ")[0]
        elif line.startswith("Bail out!"):
            self._seen.setdefault("bail", line[len("Bail out!"):].strip())
        elif line == HEADER:
            self.has_header = True
        self._crc = zlib.crc32(f"{line}\n".encode(), self._crc)

    def finish(self) -> Report:
        report = self.report
        damage = self._damage()
        report.intact = not damage
        report.verdict = "ERROR" if damage else self._seen["result"]
        if report.verdict in ("ERROR", "NO-PMU"):
            report.cause = damage or self._seen.get("bail", "")
        return report

    def _damage(self) -> str:
        seen = self._seen
        if seen.get("pmutest", FORMAT) != FORMAT:
            return f"the report is in {seen['pmutest']}, and this pmutest reads {FORMAT}"
        if "result" not in seen and "bail" in seen:
            return seen["bail"]
        if not self.has_header or "pmutest" not in seen:
            ending = "" if self.ended else f", and it ends {self.place} with no verdict"
            return f"the start of the report is missing or cut{ending}"
        if "result" not in seen:
            return (f"the report ends {self.place} with no verdict: the machine died, or the log "
                    "was cut")
        if seen["result"] not in EXIT_CODES:
            return f"the verdict is cut or garbled: '{seen['result']}'"
        if self._gap:
            return self._gap
        if "checksum" not in seen:
            return "the checksum line is missing"
        if seen["checksum"] != f"crc32 {self._crc:08x}":
            return (f"a line was lost or garbled: the checksum should be {seen['checksum']}, "
                    f"and the lines give crc32 {self._crc:08x}")
        if seen["result"] in ("PASS", "MODEL-PASS"):
            return self._contradiction()
        return ""

    def _contradiction(self) -> str:
        """What in the report contradicts a passing verdict, if anything."""
        if self._seen.get("plan") != str(self.numbered):
            return f"the plan does not match the {self.numbered} results"
        if "bail" in self._seen or self.report.having("fail"):
            return f"the verdict {self._seen['result']} contradicts the lines above it"
        return ""

    def _keep(self, text: str) -> None:
        self._kept += len(text) + LINE_OVERHEAD
        if self._kept > KEPT_LIMIT:
            raise Error(f"the report has more distinct text than fits in {KEPT_LIMIT >> 20} MiB")

    def _comment(self, key: str, text: str) -> None:
        if key in OUR_KEYS:
            self.is_pmutest = True
        if key == "run":
            self.running = text
        elif key in FINDINGS:
            self._finding(key, text)
        elif key in ("pmutest", "checksum", "result"):
            self._seen[key] = text
            self.ended = key == "result"
        elif key == "event" and (event := EVENT.fullmatch(text)):
            self._event(event[1], event[2], Event(event[3], event[4] or ""))
        elif key == "pass":
            self.report.passes += 1
        elif key == "heartbeat":
            self.report.comments[key] = [text]
        elif len(self.report.all(key)) < LINES_FOR_EACH_KEY:
            self._keep(key + text)
            self.report.comments.setdefault(key, []).append(text)
        else:
            self._overflow(f"{LINES_FOR_EACH_KEY:,} {key} lines")

    def _overflow(self, what: str) -> None:
        remark = f"Only the first {what} were kept."
        if remark not in self.report.remarks:
            self.report.remarks.append(remark)

    def _event(self, pmu: str, name: str, event: Event) -> None:
        events = self.report.events.setdefault(pmu, {})
        earlier = events.get(name)
        if earlier is None and len(events) == EVENTS_FOR_EACH_PMU:
            self._overflow(f"{EVENTS_FOR_EACH_PMU:,} events of a PMU")
        elif earlier is None or EVENT_KINDS.index(event.kind) < EVENT_KINDS.index(earlier.kind):
            self._keep(pmu + name + event.text)
            events[name] = event

    def _finding(self, key: str, text: str) -> None:
        name, _, finding = text.partition(": ")
        result = self.report.results.get(name)
        # Of several passes, keep the one whose result stands for the test.
        if result and result.runs > 1 and result is not self._failure:
            if key != "deviation" or key in self.report.findings.get(name, ()):
                return
        kept = self.report.findings.setdefault(name, {}).setdefault(key, [])
        limit = STEPS_FOR_EACH_TEST if key == "step" else FINDINGS_FOR_EACH_TEST
        if len(kept) < limit:
            self._keep(text)
            kept.append(finding)
        else:
            self._overflow(f"{limit:,} {key} lines of a test")

    def _result(self, failed: str, number: str, name: str, directive: str, reason: str) -> None:
        if int(number) != self.numbered + 1 and not self._gap:
            self._gap = f"a line was lost or garbled: result {number} follows {self.numbered}"
        self.numbered = int(number)
        self.running = ""
        if directive == "TODO":
            outcome = "known" if failed else "unexpected-pass"
        else:
            outcome = "fail" if failed else "skip" if directive else "pass"

        self._failure = None
        result = self.report.results.get(name)
        if result is None:
            if len(self.report.results) == TEST_LIMIT:
                raise Error(f"the report names more than {TEST_LIMIT:,} different tests")
            result = self.report.results[name] = Result(name, outcome, runs=0)
        result.runs += 1
        result.failures += bool(failed)
        worse = OUTCOMES.index(outcome) - OUTCOMES.index(result.outcome)
        # A failure that follows another must not hide a later pass's own.
        if result.runs == 1 or worse > 0 or (not worse and "follows" in result.details):
            self._keep(name + reason)
            result.outcome, result.reason = outcome, reason
            if outcome in FAILING:
                result.details, result.registers = {}, {}
                if result.runs > 1:
                    self.report.findings.pop(name, None)
                self._failure = result

    def _detail(self, line: str) -> None:
        key, separator, value = line.strip().partition(": ")
        if self._failure and separator:
            self._keep(line)
            nested = line.startswith("    ")
            (self._failure.registers if nested else self._failure.details)[key] = _scalar(value)


def _scalar(value: str) -> int | str:
    if value.startswith('"'):
        return re.sub(r"\\(.)", r"\1", value[1:-1])
    return int(value) if value.removeprefix("-").isdigit() else value
