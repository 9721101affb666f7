# The Makefile says what each setting means.
riscv64_aliases := riscv
riscv64_kernel := build/pmutest-riscv64.img
riscv64_emulated_pmu := yes
riscv64_optional := yes
# No floating point, and no access that firmware might have to emulate.
riscv64_isa := -march=rv64imac_zicsr_zifencei -mabi=lp64 -mcmodel=medany -mstrict-align
riscv64_cflags = $(riscv64_isa) $(riscv64_library_cflags)
# Debian marks every library as using floating-point registers. The code that we link uses none.
riscv64_ldflags := --no-warn-mismatch

riscv64_debian := riscv64
# Debian 12 has the compiler, but no riscv64 packages.
riscv64_release := trixie
riscv64_packages := gnu-efi libfdt-dev grub-efi-riscv64-bin
riscv64_packages_folder := $(RISCV64_PACKAGES)

riscv64_libfdt = $(call root,riscv64)/usr/lib/riscv64-linux-gnu/libfdt.a
# libgcc counts leading and trailing zeros, for which the base instruction set has nothing.
riscv64_libraries = $(riscv64_libfdt) build/riscv64/libgcc.a
riscv64_library_cflags = -idirafter $(call root,riscv64)/usr/include
$(riscv64_libfdt): | $(call fetched,riscv64)
	$(call need_file,$@,libfdt-dev)
build/riscv64/libgcc.a: | build/riscv64/newlib/newlib.h
	$(quiet)cp "$$($(CROSS_riscv64)gcc -print-libgcc-file-name)" $@

riscv64_pe_machine := 0x5064
riscv64_efi_cflags := $(riscv64_isa)
riscv64_efi_ldflags := $(riscv64_ldflags) build/riscv64/libgcc.a
riscv64_efi_loader := BOOTRISCV64.EFI
riscv64_grub := riscv64-efi
