"""Virtual machines, and the host that runs them."""
