# The flat image that every kernel file holds.
build/%/kernel.bin: build/%/kernel.elf
	$(quiet)$(CROSS_$*)objcopy -O binary $< $@

# Each kernel's linker script includes these.
$(all_architectures:%=build/%/kernel.elf): linker/run_data.ld linker/run_bss.ld

# $(call kernel_symbol,ARCH,NAME), in a recipe: the address of that symbol
kernel_symbol = 0x$$($(CROSS_$(1))nm build/$(1)/kernel.elf | sed -n 's/ . $(2)$$//p')
