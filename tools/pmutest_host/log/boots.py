"""What the other boots of a log mean for the one that is read."""
from collections import Counter

from ..text import some
from .parser import ReportParser
from .report import EXIT_CODES, Report

NAMED_LIMIT = 10


def describe(boot: ReportParser, report: Report) -> str:
    """How a boot ended, as the rest of a sentence. Empty if it passed."""
    failed = some([result.name for result in report.having("fail")], 3)
    if not boot.ended:
        ending = f"died {boot.place}, with no verdict"
    elif boot.stated_verdict in ("PASS", "MODEL-PASS"):
        return "" if report.intact or not boot.has_header else f"is damaged: {report.cause}"
    else:
        ending = f"ended in {boot.stated_verdict if boot.stated_verdict in EXIT_CODES else 'ERROR'}"
        ending += f" ({report.cause})" if report.intact and report.cause else ""
    return f"{ending}; {failed} failed" if failed else ending


class History:
    def __init__(self) -> None:
        self.count = 0
        self.problem = ""  # why the last boot cannot stand for the whole log
        self._verdicts: Counter[str] = Counter()
        self._endings: dict[int, str] = {}
        self._serial = ""
        self._death: tuple[str, str] | None = None  # the previous boot's test and ending

    def doubts(self, boot: ReportParser) -> bool:
        """Whether the previous boot died, and this one does not account for that."""
        if not self._death:
            return False
        resumed = [text.partition(": ")[0] for text in boot.report.all("resumed")]
        return not (self._death[0] in resumed if self._death[0] else resumed)

    def add(self, boot: ReportParser, report: Report) -> None:
        if self._death and self.doubts(boot):
            self.problem = self.problem or f"boot {self.count} {self._death[1]}"
        self.count += 1

        identity = report.identity()
        if serial := identity.get("serial", "") + identity.get("uuid", ""):
            if self._serial not in ("", serial):
                self.problem = self.problem or "the log holds the reports of several machines"
            self._serial = serial

        ending = "" if boot.awaits_reset else describe(boot, report)
        self._verdicts["reset on request" if boot.awaits_reset else report.verdict] += 1
        self._death = (boot.running, ending) if ending and not boot.ended else None
        if ending and len(self._endings) < NAMED_LIMIT:
            self._endings[self.count] = ending

    def annotate(self, report: Report, wanted: int | None) -> None:
        chosen = wanted or self.count
        if self.count > 1:
            verdicts = ", ".join(f"{n} {verdict}" for verdict, n in self._verdicts.items())
            report.remarks.append(f"The log holds {self.count} boots ({verdicts}). This is boot "
                                  f"{chosen}; report --boot N picks another.")
        report.other_boots = [f"Boot {number} {ending}." for number, ending in self._endings.items()
                              if number != chosen]
        report.other_boots += [f"{text}." for text in report.host("earlier")]
        report.remarks += report.other_boots
        if self.problem and not wanted:
            own = f" ({report.cause})" if report.cause else ""
            report.cause = f"{self.problem}; boot {chosen} ended in {report.verdict}{own}"
            report.verdict = "ERROR"
