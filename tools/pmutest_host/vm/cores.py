"""The kinds of core of a big.LITTLE or hybrid host. A KVM guest counts on one kind only."""
import os
from typing import NamedTuple

from .host import Host


class Choice(NamedTuple):
    pmu: str
    cpus: frozenset[int]

    @property
    def cpu_list(self) -> str:
        return ",".join(map(str, sorted(self.cpus)))

    def __str__(self) -> str:
        return (f"the host has several kinds of core, so the guest is kept on those of "
                f"{self.pmu} (CPUs {self.cpu_list}); choose another kind with taskset")


def choose(host: Host, allowed: set[int]) -> Choice | None:
    """The fastest kind that has a CPU among `allowed`. None if the host has only one kind."""
    kinds = host.kinds_of_core()
    choices = [Choice(pmu, frozenset(cpus & allowed)) for pmu, cpus in kinds.items()
               if cpus & allowed]
    if len(kinds) < 2 or not choices:
        return None
    return max(choices, key=lambda choice: (max(map(host.capacity, choice.cpus)),
                                            choice.pmu != "cpu_atom", len(choice.cpus)))


def keep_to_one_kind(host: Host) -> Choice | None:
    """Confines this process, and so the QEMU that it starts and the CPUs of --move-vcpus."""
    choice = choose(host, os.sched_getaffinity(0))
    if choice:
        os.sched_setaffinity(0, choice.cpus)
    return choice
