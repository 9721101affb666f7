"""The host side of pmutest: start a machine, follow it, and read what it reported."""
