"""QEMU's virt machine under an edited device tree."""
import subprocess

from harness import boot_arm

# The cells of a GIC interrupt: its type, and its trigger.
SPI, PPI, LEVEL = 0, 1, 4


class Board:
    def __init__(self, folder, cpus=1, machine="virt", listed=None):
        """The tree lists `listed` CPUs, if that is given."""
        self.tree, self.cpus, self.machine = folder / "board.dtb", cpus, machine
        subprocess.run(["qemu-system-aarch64", "-nodefaults", "-nic", "none", "-display", "none",
                        "-M", f"{machine},dumpdtb={self.tree}", "-cpu", "max",
                        "-smp", str(listed or cpus)], check=True, capture_output=True)
        # QEMU pads the tree to a megabyte, and doubles the size of one that it is given.
        subprocess.run(["dtc", "-q", "-O", "dtb", "-o", self.tree, self.tree], check=True)

    def set(self, node, name, *values):
        kind = "s" if values and isinstance(values[0], str) else "u"
        subprocess.run(["fdtput", "-p", "-t", kind, self.tree, node, name, *map(str, values)],
                       check=True)

    def remove(self, node):
        subprocess.run(["fdtput", "-r", self.tree, node], check=True)

    def only_alias(self, name, node):
        """Newer QEMUs give the UART an alias of their own."""
        self.set("/aliases", name, node)
        self.remove("/aliases")
        self.set("/aliases", name, node)

    def phandle(self, node):
        return int(subprocess.check_output(["fdtget", "-t", "u", self.tree, node, "phandle"]))

    def boot(self, options, *extra):
        return boot_arm(options, "-dtb", self.tree, *extra, cpus=self.cpus, machine=self.machine)
