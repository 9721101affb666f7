# PEER and PEER_X86 name built kvm-unit-tests folders for arm64 and x86-64. Without one, its ratios
# are left out. BASELINE is the commit whose kernels run beside these under KVM.
.PHONY: bench
BASELINE ?= e001f18

build/bench/empty-%.bin: checks/bench/empty-%.S
	@mkdir -p $(@D)
	$(quiet)$(CROSS_$*)gcc -c -o $@.o $< && $(CROSS_$*)objcopy -O binary -j .text $@.o $@

build/bench/linux_sample: checks/bench/linux_sample.c
	$(call need_file,/usr/aarch64-linux-gnu/lib/libc.a,libc6-dev-arm64-cross)
	@mkdir -p $(@D)
	$(quiet)$(CROSS_aarch64)gcc $(warnings) -O2 -static -o $@ $<

baseline := build/bench/$(BASELINE)
$(baseline)/build/pmutest-x86_64.elf:
	@mkdir -p $(baseline)
	$(quiet)git archive $(BASELINE) | tar -x -C $(baseline)
	$(quiet)$(MAKE) -s -C $(baseline) kernels >/dev/null

bench: all $(patsubst checks/%.S,build/%.bin,$(wildcard checks/bench/empty-*.S)) \
		build/bench/linux_sample $(baseline)/build/pmutest-x86_64.elf
	$(PYTHON) checks/bench/bench.py --baseline $(baseline) $(if $(PEER),--peer '$(PEER)') \
		$(if $(PEER_X86),--peer-x86 '$(PEER_X86)') $(BENCH_FLAGS)
