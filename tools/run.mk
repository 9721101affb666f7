# The first look: `make run` and `make run-models`. Both need only the kernels.
.PHONY: run run-models

run: build/pmutest-x86_64.elf build/pmutest-aarch64.img
	@if tools/pmutest doctor --quiet; then \
		tools/pmutest run --summary; \
	else \
		echo "This host has no vPMU, so pmutest tests the PMU that arm64 QEMU emulates."; \
		tools/pmutest run --summary --arch aarch64 --accel tcg --known-faults; \
	fi

run-models: build/pmutest-x86_64.elf
	@tools/pmutest run --summary --arch x86_64 --accel tcg pmu=model
