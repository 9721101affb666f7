# The flat image that every kernel file holds.
build/%/kernel.bin: build/%/kernel.elf
	$(quiet)$(CROSS_$*)objcopy -O binary $< $@

# $(call kernel_symbol,ARCH,NAME), in a recipe: the address of that symbol
kernel_symbol = 0x$$($(CROSS_$(1))nm build/$(1)/kernel.elf | sed -n 's/ . $(2)$$//p')
