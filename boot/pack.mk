# The flat image that every kernel file holds. Code is stored as it is, since firmware may map it
# read-only. All from image_data on is packed, and lib/unpack.c undoes that at entry.

# $(call kernel_symbol,ARCH,NAME), in a recipe
kernel_symbol = 0x$$($(CROSS_$(1))nm build/$(1)/kernel.elf | sed -n 's/ . $(2)$$//p')

build/%/kernel.bin: build/%/kernel.elf
	$(quiet)$(CROSS_$*)objcopy -O binary $< $@

build/%/packed.bin: build/%/kernel.bin
	$(call need,lz4,lz4)
	$(quiet)code=$$(($(call kernel_symbol,$*,image_data))) && \
		{ head -c $$code $< && tail -c +$$((code + 1)) $< | lz4 -q -l -12; } >$@
