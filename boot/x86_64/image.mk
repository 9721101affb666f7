x86_64_ldflags += -z pack-relative-relocs

# The multiboot headers give the load addresses, so loaders read the file as a flat image.
build/pmutest-x86_64.elf: build/x86_64/kernel.elf
	$(quiet)$(CROSS_x86_64)objcopy --strip-all $< $@
