"""The measurements of a report that can be compared with another's: skid, rates and costs."""
import re
import sys
from typing import NamedTuple

from .log.report import Report

# Two boots of one machine differ twofold under a busy host, and a histogram's buckets double.
FACTOR = 4
# Added to both sides, so that a few events or nanoseconds are never a large factor.
SLACK = 32

FACT = re.compile(r"(.+?): (\d{1,20})(?: to (\d{1,20}))? ([^,]+).*")
BUCKET = re.compile(r"((\d{1,20})(?:-\d{1,20})?)=(\d{1,20})")


class Measurement(NamedTuple):
    value: int
    text: str
    is_rate: bool = False  # so more is better


def buckets(histogram: str) -> tuple[str, list[tuple[str, int, int]]]:
    """Its title, and for each bucket the range, the range's start and the count."""
    title, _, data = histogram.rpartition(": ")
    return title, [(span, int(low), int(number)) for span, low, number in BUCKET.findall(data)]


def _median(counted: list[tuple[str, int, int]]) -> Measurement | None:
    left = sum(number for _, _, number in counted) / 2
    for span, low, number in counted:
        if number and (left := left - number) <= 0:
            return Measurement(low, f"median {span}")
    return None


def of(report: Report) -> dict[str, Measurement]:
    """By "TEST: TITLE". Facts that depend on the seed or on luck are left out."""
    found = {}
    for test, by_key in report.findings.items():
        for fact in filter(None, map(FACT.fullmatch, by_key.get("fact", ()))):
            title, low, high, unit = fact.groups()
            is_rate = unit.endswith(" a second")
            if is_rate or unit == "ns" or "skid" in title:
                text = f"{low} to {high} {unit}" if high else f"{low} {unit}"
                middle = (int(low) + int(high or low)) // 2
                found[sys.intern(f"{test}: {title}")] = Measurement(middle, text, is_rate)
        for title, counted in map(buckets, by_key.get("histogram", ())):
            if "skid" in title and (median := _median(counted)):
                found[sys.intern(f"{test}: {title}")] = median
    return found


def is_far_above(one: Measurement, other: Measurement) -> bool:
    return one.value + SLACK >= FACTOR * (other.value + SLACK)
