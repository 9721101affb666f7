# The Makefile says what each setting means.
aarch64_aliases := arm64
aarch64_kernel := build/pmutest-aarch64.img
aarch64_emulated_pmu := yes
# Early code runs with the MMU off, where an unaligned access traps.
aarch64_cflags = -mgeneral-regs-only -mstrict-align -mno-outline-atomics $(aarch64_library_cflags)

aarch64_debian := arm64
aarch64_packages := gnu-efi libfdt-dev grub-efi-arm64-bin
# For an offline build, name a folder that tools/fetch-arm64 has filled.
aarch64_packages_folder := $(ARM64_PACKAGES)

aarch64_libraries = $(call root,aarch64)/usr/lib/aarch64-linux-gnu/libfdt.a
aarch64_library_cflags = -idirafter $(call root,aarch64)/usr/include
$(aarch64_libraries): | $(call fetched,aarch64)
	$(call need_file,$@,libfdt-dev)

aarch64_pe_machine := 0xaa64
aarch64_efi_loader := BOOTAA64.EFI
aarch64_grub := arm64-efi
