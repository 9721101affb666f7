# The first look: `make run` and `make run-models`. Each builds only the kernel that it boots.
.PHONY: run run-models

# The x86 kernel holds the most models.
models_arch := $(firstword $(filter x86_64,$(architectures)) $(architectures))
run_models = tools/pmutest run --summary --arch $(models_arch) --accel tcg pmu=model
run-models: $($(models_arch)_kernel)
	@$(run_models)

ifneq ($(filter run,$(MAKECMDGOALS)),)
has_vpmu := $(and $(filter $(host_arch),$(architectures)), \
	$(shell tools/pmutest doctor --quiet && echo yes))
emulated_arch := $(firstword $(foreach arch,$(architectures),$(if $($(arch)_emulated_pmu),$(arch))))

ifneq ($(has_vpmu),)
run: $($(host_arch)_kernel)
	@tools/pmutest run --summary
else ifneq ($(emulated_arch),)
run: $($(emulated_arch)_kernel)
	@echo "No vPMU can be tested here, so pmutest tests the PMU that" \
		"$($(emulated_arch)_debian) QEMU emulates."
	@tools/pmutest run --summary --arch $(emulated_arch) --accel tcg --known-faults
else
run: $($(models_arch)_kernel)
	@echo "No vPMU can be tested here, and $(models_arch) QEMU emulates no PMU," \
		"so pmutest runs on its built-in models."
	@$(run_models)
endif
endif
