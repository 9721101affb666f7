"""Finds the machines whose events or measurements differ from those of their peers."""
import zlib
from array import array
from collections import Counter
from typing import Iterator, NamedTuple, Sequence

from .log.report import EVENT_KINDS, Report
from .measurements import Measurement, is_far_above

KIND_BITS = 3
KIND_MASK = (1 << KIND_BITS) - 1
# The share of peers that must agree. Luck can make an event noisy, so that needs more of them.
AGREEMENT, AGREEMENT_ON_NOISE = 2 / 3, 0.95


class Events(NamedTuple):
    """A machine's events in four bytes each, since a folder may hold millions."""

    names: tuple[str, ...]
    states: bytes  # the kind, and above it a hash of an exact event's count


def events_of(report: Report) -> Events:
    names, states = [], array("I")
    for pmu, events in report.events.items():
        for name, event in events.items():
            names.append(f"{pmu} event {name}")
            digest = zlib.crc32(event.exact_count().encode()) & ~KIND_MASK
            states.append(digest | EVENT_KINDS.index(event.kind))
    return Events(tuple(names), states.tobytes())


def _states(events: Events) -> Iterator[tuple[str, int]]:
    return zip(events.names, array("I", events.states))


def _odd_states(states: Counter[int]) -> dict[int, str]:
    kinds: Counter[str] = Counter()
    for state, machines in states.items():
        kinds[EVENT_KINDS[state & KIND_MASK]] += machines
    usual, agreeing = kinds.most_common(1)[0]
    usual_state, alike = states.most_common(1)[0]
    odd = {}
    for state in states:
        kind = EVENT_KINDS[state & KIND_MASK]
        by_luck = "noisy" in (kind, usual) and "faulty" not in (kind, usual)
        needed = min(AGREEMENT_ON_NOISE * kinds.total(), kinds.total() - 1) if by_luck else 0
        if kind != usual and agreeing >= max(needed, AGREEMENT * kinds.total()):
            odd[state] = f"is {kind}, not {usual}"
        elif kind == usual and state != usual_state:
            if alike >= max(2, min(AGREEMENT_ON_NOISE * agreeing, agreeing - 1)):
                odd[state] = "counts differently"
    return odd


def odd_events(machines: Sequence[Events]) -> list[list[str]]:
    """For each machine, the events in which it differs from most of the others."""
    distinct = Counter(machines)
    seen: dict[str, Counter[int]] = {}
    for events, number in distinct.items():
        for name, state in _states(events):
            if name not in seen:
                seen[name] = Counter()
            seen[name][state] += number
    odd = {name: _odd_states(states) for name, states in seen.items() if len(states) > 1}
    texts = {events: [f"{name} {odd[name][state]}" for name, state in _states(events)
                      if state in odd.get(name, ())] for events in distinct}
    return [texts[events] for events in machines]


def odd_measurements(machines: Sequence[dict[str, Measurement]]) -> list[dict[str, Measurement]]:
    """For each machine, its measurements far outside the middle half, each with the median."""
    values: dict[str, list[Measurement]] = {}
    for measured in machines:
        for title, measurement in measured.items():
            values.setdefault(title, []).append(measurement)
    quartiles = {}
    for title, each in values.items():
        if len(each) > 2:
            each.sort()
            upper = 3 * (len(each) - 1) // 4
            quartiles[title] = each[-1 - upper], each[len(each) // 2], each[upper]
    return [{title: quartiles[title][1] for title, own in measured.items() if title in quartiles
             and (is_far_above(quartiles[title][0], own) or is_far_above(own, quartiles[title][2]))}
            for measured in machines]
