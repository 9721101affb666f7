# The UEFI applications: a loader built with GNU-EFI, around the flat image of each kernel.
uefi_sources := $(sort $(wildcard boot/uefi/*.c))
has_uefi = $(foreach arch,$(1),$(if $($(arch)_pe_machine),$(arch)))
images += $(patsubst %,build/pmutest-%.efi,$(call has_uefi,$(architectures)))

# $(call uefi_cflags,ARCH)
uefi_cflags = -ffreestanding -fpie -fvisibility=hidden -fshort-wchar -fno-stack-protector \
	'-ffile-prefix-map=$(CURDIR)=.' -I. $($(1)_efi_cflags) \
	-isystem $($(1)_efi_root)/include/efi -isystem $($(1)_efi_root)/include/efi/$(1)

define uefi_rules
$(1)_efi_root ?= $$(call root,$(1))/usr
$(1)_uefi_objects := $$(patsubst boot/uefi/%.c,build/$(1)/uefi/%.o,$$(uefi_sources))

$$($(1)_efi_root)/lib/libefi.a: | $$(call fetched,$(1))
	$$(call need_file,$$@,gnu-efi)

build/$(1)/uefi/%.o: boot/uefi/%.c boot/uefi/uefi.mk $$($(1)_settings) \
		| $$($(1)_ready) $$($(1)_efi_root)/lib/libefi.a
	@mkdir -p $$(@D)
	@echo "  CC $(1) $$<"
	$$(quiet)$$(CROSS_$(1))gcc $$(warnings) $$(optimise) $$(CFLAGS) $$(call uefi_cflags,$(1)) \
		-MMD -MP -c -o $$@ $$<

build/$(1)/uefi/embedded.o: boot/uefi/embedded.S build/$(1)/kernel.bin VERSION
	@mkdir -p $$(@D)
	$$(quiet)$$(CROSS_$(1))gcc -DKERNEL_IMAGE='"build/$(1)/kernel.bin"' -DVERSION='"$$(version)"' \
		-DKERNEL_CODE_SIZE=$$(call kernel_symbol,$(1),image_data) -c -o $$@ $$<

build/$(1)/uefi/loader.elf: $$($(1)_uefi_objects) build/$(1)/uefi/embedded.o \
		build/$(1)/lib/boot_info.c.o linker/uefi.ld
	$$(quiet)$$(CROSS_$(1))ld -pie --no-dynamic-linker --build-id=none --no-warn-rwx-segments \
		-z noexecstack -z max-page-size=4096 --defsym=PE_MACHINE=$$($(1)_pe_machine) \
		--defsym=KERNEL_ENTRY=$$(call kernel_symbol,$(1),uefi_entry) \
		--defsym=KERNEL_SIZE=$$(call kernel_symbol,$(1),image_end) \
		-T linker/uefi.ld -o $$@ $$(filter %.o,$$^) \
		$$(addprefix $$($(1)_efi_root)/lib/,libefi.a libgnuefi.a) build/$(1)/newlib/libc.a \
		$$($(1)_efi_ldflags)

build/pmutest-$(1).efi: build/$(1)/uefi/loader.elf
	@echo "  EFI $$@"
	$$(quiet)$$(CROSS_$(1))objcopy -O binary $$< $$@

-include $$($(1)_uefi_objects:.o=.d)
endef
$(foreach arch,$(call has_uefi,$(all_architectures)),$(eval $(call uefi_rules,$(arch))))

tidy/boot/uefi/%: tidy_extra_flags = $(call uefi_cflags,x86_64)
