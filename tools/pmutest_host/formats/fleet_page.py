"""The HTML page of a folder of reports."""
from ..fleet import FAULTS_KEPT, Fleet, Group, Machine
from ..text import count
from .markup import Markup, join, page, tag
from .parts import banner, failure, pairs, section, tone_of


def _tone(group: Group) -> str:
    kind = group.kind
    reservations = group.oddities, kind.known, kind.deviating, kind.workarounds
    return tone_of(kind.verdict, any(reservations))


def _machine(machine: Machine, anchor: str, group: Group) -> Markup:
    measured = pairs((title, value.text) for title, value in machine.measured.items())
    is_full = len(machine.faults) == FAULTS_KEPT
    # A link to an element inside a closed <details> opens it.
    body = tag("div", *(failure(fault) for fault in machine.faults),
               tag("p", f"Only {FAULTS_KEPT} faults of a machine are shown here; "
                   "pmutest report shows all those of one log.") if is_full else "",
               pairs([*machine.identity.items(), *machine.description]), measured, id=anchor)
    title = tag("summary", tag("span", machine.kind.verdict, class_=f"badge {_tone(group)}"), " ",
                machine.label)
    is_odd = group.oddities and len(group.members) == 1
    return tag("details", title, body, open="") if is_odd else tag("details", title, body)


def render(fleet: Fleet) -> str:
    members = [(machine, group) for group in fleet.groups for machine in group.members]
    anchors = {machine.log: f"machine-{number}" for number, (machine, _) in enumerate(members)}

    def links(group: Group, by_identity: bool) -> Markup:
        return join(*(join(", " * bool(number), tag(
            "a", machine.label if by_identity else machine.log, href=f"#{anchors[machine.log]}"))
            for number, machine in enumerate(group.members)))

    odd = [tag("article", tag("h3", links(group, True)),
               tag("ul", *(tag("li", text) for text in group.oddities)),
               class_=f"on-{_tone(group)}")
           for group in fleet.odd_groups()]
    groups = (tag("article", tag("h3", count(len(group.members), "machine"), ": ", group.kind.cpu),
                  pairs((("microcode", group.kind.microcode), ("CPUs", group.kind.cpus),
                         ("outcome", group.outcome()),
                         *(("differs", text) for text in group.oddities),
                         ("logs", links(group, False)))), class_=f"on-{_tone(group)}")
              for group in sorted(fleet.groups, key=lambda group: -len(group.members)))
    differing = sum(len(group.members) for group in fleet.odd_groups())
    reserved = any(_tone(group) != "pass" for group in fleet.groups)
    text = fleet.counts_text() + (f"; {differing} unlike the others" if differing else "")
    return page(f"pmutest: {fleet.verdict}: {fleet.counts_text()}",
                banner(fleet.verdict, tone_of(fleet.verdict, reserved), text, fleet.dates()),
                section("Odd ones out", *odd), section("Groups", *groups),
                section("Machines", *(_machine(machine, anchors[machine.log], group)
                                      for machine, group in members)))
