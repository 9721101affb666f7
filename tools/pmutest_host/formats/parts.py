"""The pieces that the HTML pages share."""
from typing import Iterable, Sequence

from ..log.report import Fault
from . import wording
from .markup import Markup, join, tag

TONES = {"PASS": "pass", "MODEL-PASS": "model", "NO-PMU": "known"}


def tone_of(verdict: str, has_reservations: bool = False) -> str:
    """The class that colours it. Only a PASS with no reservations is green."""
    return "known" if verdict == "PASS" and has_reservations else TONES.get(verdict, "fail")


def section(title: str, *parts: Markup) -> Markup:
    return tag("section", tag("h2", title), *parts) if any(parts) else Markup()


def pairs(rows: Iterable[tuple[str, object]]) -> Markup:
    cells = [tag("tr", tag("th", key, scope="row"), tag("td", value)) for key, value in rows]
    return tag("table", *cells, class_="pairs") if cells else Markup()


def folded(title: str, body: Markup) -> Markup:
    return tag("details", tag("summary", title), body) if body else Markup()


def banner(verdict: str, tone: str, headline: str, *lines: str) -> Markup:
    return tag("header", tag("h1", tag("span", verdict, class_=f"badge {tone}"), " ", headline),
               *(tag("p", line) for line in lines if line), class_=f"on-{tone}")


def failure(fault: Fault, steps: Sequence[str] = (), number: int = 0,
            is_linked: bool = False) -> Markup:
    """The grid links to the names of one report. In a folder's page they would repeat."""
    def anchor(name: str) -> dict[str, str]:
        return {"id": name} if is_linked else {}

    result = fault.cause
    rows: list[tuple[str, object]] = [("known", result.reason)] if result.reason else []
    rows += [(key.replace("_", " "), tag("code", value) if key == "rerun" else value)
             for key, value in result.details.items()]
    if result.runs > 1:
        rows.append(("passes", f"failed in {result.failures} of {result.runs}"))
    followers = [tag("li", tag("b", each.name), join(": ", wording.what_is_wrong(each))
                     if each.details else "", **anchor(each.name)) for each in fault.followers]
    return tag(
        "article", tag("h3", f"{number}. " * bool(number), wording.what_is_wrong(result)),
        tag("p", wording.tests_of(fault)), pairs(rows),
        folded("Registers", pairs((name, tag("code", value))
                                  for name, value in result.registers.items())),
        folded("Steps", tag("ol", *(tag("li", tag("code", step)) for step in steps))
               if steps else Markup()),
        folded("Failures that follow from it", tag("ul", *followers) if followers else Markup()),
        **anchor(result.name), class_=f"on-{result.outcome}")
