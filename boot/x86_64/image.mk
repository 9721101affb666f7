# The multiboot headers give the load addresses, so loaders read the file as a flat image.
# For symbols, use build/x86_64/kernel.elf.
build/pmutest-x86_64.elf: build/x86_64/kernel.bin
	$(quiet)load_at=$(call kernel_symbol,x86_64,LOAD_AT) && \
		$(CROSS_x86_64)ld -N -s --build-id=none -Tdata=$$load_at \
		-e $$((load_at + $(call kernel_symbol,x86_64,multiboot_entry))) -b binary -o $@ $<
