build/pmutest-aarch64.img: build/aarch64/kernel.elf
	@echo "  IMAGE $@"
	$(quiet)$(CROSS_aarch64)objcopy -O binary $< $@
