"""The sentences that every format shares."""
import re
from typing import Sequence

from ..compare import Comparison
from ..log.report import Fault, Report, Result, is_native
from ..text import count

EVENT_ORDER = ("faulty", "silent", "noisy", "exact", "untested")


def unfit_for(report: Report) -> list[str]:
    return list(dict.fromkeys(use.partition(": ")[2] for use, (answer, _) in report.uses().items()
                              if answer == "no" and is_native(use.partition(": ")[0])))


def reservations(report: Report) -> list[str]:
    """What a reader of a PASS must know too."""
    numbers = {"known failure": len(report.having("known")), "deviation": len(report.deviations()),
               "workaround": len(report.all("workaround")),
               "resumed test": len(report.all("resumed")),
               "other bad boot": len(report.other_boots)}
    return [count(number, what) for what, number in numbers.items() if number]


def headline(report: Report) -> str:
    """What follows the verdict at the top."""
    faults, ran = report.faults(), len(report.results) - len(report.having("skip"))
    if report.cause:
        return report.cause
    if report.verdict == "FAIL" and not faults:
        return "no single test failed; see the notes"
    if faults:
        text = (f"{count(len(faults), 'fault')}, in {len(report.having('fail'))} of "
                f"{count(ran, 'test')}")
    elif report.verdict == "MODEL-PASS":
        text = f"no real PMU was tested; nothing failed in {count(ran, 'test')}"
    else:
        text = f"no {'new ' if report.having('known') else ''}fault in {count(ran, 'test')}"
        if unfit := unfit_for(report):
            text = f"but not fit for {', '.join(unfit)}; {text}"
    return "; ".join([text, *filter(None, [", ".join(reservations(report))])])


def what_is_wrong(result: Result) -> str:
    text = ": ".join(filter(None, (result.where(), result.headline())))
    text = re.sub("^every", "Every", text)
    return f"{text}, {result.details['detail']}" if "detail" in result.details else text


def tests_of(fault: Fault) -> str:
    number = len(fault.followers)
    if not number:
        return fault.cause.name
    return f"{fault.cause.name}, and {count(number, 'test')} that depend{'s' * (number == 1)} on it"


def fitness(report: Report) -> dict[str, list[str]]:
    """For each PMU, texts such as "Counting: no (1)", where 1 is the number of the fault."""
    numbers = {result.name: str(number) for number, fault in enumerate(report.faults(), 1)
               for result in (fault.cause, *fault.followers)}
    found: dict[str, list[str]] = {}
    for name, (answer, reason) in report.uses().items():
        pmu, _, use = name.partition(": ")
        faults = dict.fromkeys(filter(None, (numbers.get(word.strip(",;:"))
                                             for word in reason.split())))
        why = f" ({', '.join(faults)})" if faults and answer != "yes" else ""
        found.setdefault(pmu, []).append(f"{use.capitalize()}: {answer}{why}")
    return found


def event_groups(report: Report) -> list[tuple[str, str, list[str]]]:
    """Each PMU, kind and its events' names, with the kinds that need attention first."""
    groups = []
    for pmu in report.events:
        names = report.events_by_kind(pmu)
        groups += [(pmu, kind, names[kind]) for kind in EVENT_ORDER if kind in names]
    return groups


def diff_total(comparisons: Sequence[Comparison]) -> str:
    if len(comparisons) == 1:
        return comparisons[0].outcome()
    codes = [each.exit_code for each in comparisons]
    text = f"{count(len(codes), 'machine')}: {codes.count(1) or 'none'} with regressions"
    return text + (f", {codes.count(4)} not compared" if 4 in codes else "")
