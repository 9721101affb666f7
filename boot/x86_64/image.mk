# Both files wrap the flat image. For symbols, use build/x86_64/kernel.elf.
images += $(if $(filter x86_64,$(architectures)),build/pmutest-x86_64.bzImage)
kernels: $(filter %.bzImage,$(images))

build/pmutest-x86_64.elf: build/x86_64/kernel.bin linker/x86_64_image.ld
	$(quiet)$(CROSS_x86_64)ld -N -s --build-id=none --no-warn-rwx-segments -z noexecstack \
		--defsym=LOAD_AT=$(call kernel_symbol,x86_64,LOAD_AT) \
		--defsym=ENTRY_PVH=$(call kernel_symbol,x86_64,pvh_entry) \
		--defsym=ENTRY_64=$(call kernel_symbol,x86_64,linux_entry_64) \
		--defsym=KERNEL_SIZE=$(call kernel_symbol,x86_64,image_end) \
		-T linker/x86_64_image.ld -b binary -o $@ $<

build/pmutest-x86_64.bzImage: boot/x86_64/bzimage.s build/x86_64/kernel.bin
	$(quiet)$(CROSS_x86_64)as -I build/x86_64 \
		--defsym=ENTRY_32=$(call kernel_symbol,x86_64,linux_entry_32) \
		--defsym=ENTRY_64=$(call kernel_symbol,x86_64,linux_entry_64) \
		--defsym=KERNEL_SIZE=$(call kernel_symbol,x86_64,image_end) -o build/x86_64/bzimage.o $<
	$(quiet)$(CROSS_x86_64)objcopy -O binary -j .text build/x86_64/bzimage.o $@
