# The emulated x86 PMUs. Their scripts build into the user's cache, and not under build/.
.PHONY: machines run-x86
reference_machine := checks/machines/x86-reference

machines:
	$(quiet)$(reference_machine)/build
	$(quiet)checks/machines/x86-vmx/build

test-inputs: machines

# The IBS races need an interrupt that arrives some instructions after its sample.
run-x86: build/pmutest-x86_64.elf
	$(quiet)qemu=$${PMU_QEMU:-$$($(reference_machine)/build)} && \
		tools/pmutest run --arch x86_64 --accel tcg --qemu "$$qemu" \
		--cpu "$$($(reference_machine)/run --print-cpu amd-v2,x-pmu-skid=20)"
