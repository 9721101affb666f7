# The USB stick, the CD and the signed stick. All hold the files in build/media/files.
.PHONY: sign
media := build/media
grub_bios := /usr/lib/grub/i386-pc
grub_x64 := /usr/lib/grub/x86_64-efi
grub_aa64 := $(ARM64_PACKAGES)/usr/lib/grub/arm64-efi
# Where `make sign` writes.
SIGNED ?= build

# Every module is built in, so the media hold no module folders.
grub_modules := part_msdos part_gpt fat iso9660 normal test echo ls reboot halt
grub_bios_modules := $(grub_modules) biosdisk serial terminal multiboot multiboot2 vbe
grub_x64_modules := $(grub_modules) chain multiboot2 efi_gop
grub_aa64_modules := $(grub_modules) chain

# $(call grub_image,FORMAT,MODULE-FOLDER,PACKAGE,PREFIX,MODULES), as a recipe
define grub_image
$(call need,grub-mkimage,grub-common)
@test -d $(2) || { echo "$(2) is missing: install Debian's $(3), or run tools/setup" >&2; exit 1; }
@mkdir -p $(@D)
$(quiet)grub-mkimage -O $(1) -d $(2) -p '$(4)/boot/grub' -o $@ $(5)
endef

comma := ,
$(media)/disk-core.img: boot/stick/stick.mk
	$(call grub_image,i386-pc,$(grub_bios),grub-pc-bin,($(comma)msdos1),$(grub_bios_modules))
$(media)/cd-core.img: boot/stick/stick.mk
	$(call grub_image,i386-pc-eltorito,$(grub_bios),grub-pc-bin,,$(grub_bios_modules))
$(media)/BOOTX64.EFI: boot/stick/stick.mk
	$(call grub_image,x86_64-efi,$(grub_x64),grub-efi-amd64-bin,,$(grub_x64_modules))
$(media)/BOOTAA64.EFI: boot/stick/stick.mk $(arm64_packages)
	$(call grub_image,arm64-efi,$(grub_aa64),grub-efi-arm64-bin,,$(grub_aa64_modules))

media_loaders := $(media)/BOOTX64.EFI $(media)/BOOTAA64.EFI
media_kernels := build/pmutest-x86_64.elf build/pmutest-x86_64.efi build/pmutest-aarch64.efi

$(media)/files.done: $(media_loaders) $(media_kernels) boot/stick/grub.cfg boot/stick/pmutest.cfg
	$(call need,mformat,mtools)
	$(quiet)rm -rf $(media)/files && mkdir -p $(media)/files/EFI/BOOT $(media)/files/boot/grub
	$(quiet)cp $(media_loaders) $(media)/files/EFI/BOOT/
	$(quiet)cp $(media_kernels) $(media)/files/boot/
	$(quiet)cp boot/stick/grub.cfg $(media)/files/boot/grub/
	$(quiet)sed 's/$$/\r/' boot/stick/pmutest.cfg >$(media)/files/pmutest.cfg
	@touch $@

stick_inputs := $(media)/files.done $(media)/disk-core.img boot/stick/make-stick
stick_arguments := $(media)/files $(grub_bios)/boot.img $(media)/disk-core.img

build/pmutest-usb.img: $(stick_inputs)
	@echo "  STICK $@"
	$(quiet)boot/stick/make-stick $@ $(stick_arguments)

# KEY and CERT reach the script through the environment, so no shell reads their names.
sign: $(stick_inputs)
	$(call need,sbsign,sbsigntool)
	$(call need,openssl,openssl)
	$(quiet)boot/stick/sign '$(SIGNED)' $(stick_arguments)

$(media)/cd-efi.img: $(media)/files.done
	$(quiet)rm -f $@ && mformat -i $@ -C -f 2880 -N 504d5554
	$(quiet)mcopy -i $@ -s $(media)/files/EFI ::

# Firmware cannot read the CD's own tree, so an options file there would work under BIOS alone.
build/pmutest.iso: $(media)/files.done $(media)/cd-core.img $(media)/cd-efi.img
	$(call need,xorriso,xorriso)
	@echo "  ISO $@"
	$(quiet)xorriso -report_about WARNING -as mkisofs -quiet -r -J -V PMUTEST -o $@ \
		-c boot/boot.cat -b boot/cd-core.img -no-emul-boot -boot-load-size 4 -boot-info-table \
		-eltorito-alt-boot -e boot/cd-efi.img -no-emul-boot -graft-points \
		EFI=$(media)/files/EFI boot=$(media)/files/boot \
		boot/cd-core.img=$(media)/cd-core.img boot/cd-efi.img=$(media)/cd-efi.img \
		2>$(media)/xorriso.log || { cat $(media)/xorriso.log >&2; exit 1; }

all: build/pmutest-usb.img build/pmutest.iso
