# The Makefile says what each setting means.
x86_64_aliases := amd64 x86 x86-64
x86_64_kernel := build/pmutest-x86_64.elf
# Interrupts push their frame right below the stack pointer.
x86_64_efi_cflags := -mno-red-zone -fcf-protection=none
# GCC would pad each larger table and test to 32 bytes.
x86_64_cflags := -mgeneral-regs-only -malign-data=abi $(x86_64_efi_cflags)
x86_64_ldflags := -z pack-relative-relocs

x86_64_debian := amd64
x86_64_packages := gnu-efi grub-pc-bin grub-efi-amd64-bin
x86_64_packages_folder := $(AMD64_PACKAGES)

x86_64_pe_machine := 0x8664
x86_64_efi_cflags += -DGNU_EFI_USE_MS_ABI
x86_64_efi_loader := BOOTX64.EFI
x86_64_grub := x86_64-efi
x86_64_grub_modules := multiboot2 efi_gop
