test-inputs: build/checks/board-firmware.bin

build/checks/board-firmware.bin: checks/boot/firmware.S
	@mkdir -p $(@D)
	$(quiet)$(CROSS_aarch64)gcc -c -o $@.o $<
	$(quiet)$(CROSS_aarch64)objcopy -O binary $@.o $@
