# PEER names a built kvm-unit-tests folder for arm64. Without it, that ratio is left out.
.PHONY: bench

build/bench/empty-%.bin: checks/bench/empty-%.S
	@mkdir -p $(@D)
	$(quiet)$(CROSS_$*)gcc -c -o $@.o $< && $(CROSS_$*)objcopy -O binary -j .text $@.o $@

bench: all $(patsubst checks/%.S,build/%.bin,$(wildcard checks/bench/empty-*.S))
	$(PYTHON) checks/bench/bench.py $(if $(PEER),--peer '$(PEER)') $(BENCH_FLAGS)
