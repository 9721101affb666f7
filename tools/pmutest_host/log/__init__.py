"""From captured bytes to a checked report."""
