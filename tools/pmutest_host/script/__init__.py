"""Scripts of register steps: from a log or a file, and as tests for kvm-unit-tests."""
