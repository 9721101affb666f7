test-inputs: $(patsubst %,build/checks/board-%.bin,firmware untidy imx_watchdog)

build/checks/board-%.bin: checks/boot/%.S
	@mkdir -p $(@D)
	$(quiet)$(CROSS_aarch64)gcc -c -o $@.o $<
	$(quiet)$(CROSS_aarch64)objcopy -O binary $@.o $@

# The unit tests of boot code link sources that are not in the archive of checks/checks.mk.
unit_build := build/checks/unit
$(unit_build)/loader_data_test: $(addprefix $(unit_build)/boot/x86_64/,multiboot_info.o \
	pvh_info.o linux_info.o loader_data.o bios.o)
$(unit_build)/calibrate_test: $(unit_build)/arch/x86_64/calibrate.o

uefi_host_cflags := -fshort-wchar -DGNU_EFI_USE_MS_ABI -Wno-unused-parameter \
	-isystem /usr/include/efi -isystem /usr/include/efi/x86_64
$(unit_build)/boot/uefi/%.o: host_cflags += $(uefi_host_cflags)
$(unit_build)/checks/unit/uefi_loader_test.o: host_cflags += $(uefi_host_cflags)
$(unit_build)/uefi_loader_test: $(patsubst %.c,$(unit_build)/%.o,$(wildcard boot/uefi/*.c)) /usr/lib/libefi.a
tidy/checks/unit/uefi_loader_test.c: tidy_extra_flags = $(uefi_host_cflags)
