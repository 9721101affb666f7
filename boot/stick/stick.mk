# The USB stick, the CD and the signed stick. All hold the files in build/media/files, for those of
# the chosen architectures that have a GRUB.
.PHONY: sign
media := build/media
media_architectures := $(foreach arch,$(architectures),$(if $($(arch)_grub),$(arch)))
with_bios := $(filter x86_64,$(media_architectures))
grub_bios := $(call root,x86_64)/usr/lib/grub/i386-pc
# Where `make sign` writes.
SIGNED ?= build
# Every file on the media has one date, so that two builds agree.
fixed_date := 1577836800
fixed_dates := TZ=UTC SOURCE_DATE_EPOCH=$(fixed_date)

# Every module is built in, so the media hold no module folders.
grub_modules := part_msdos part_gpt fat iso9660 normal test echo ls reboot halt
grub_bios_modules := $(grub_modules) biosdisk serial terminal multiboot multiboot2 vbe
grub_efi_modules := $(grub_modules) chain search_fs_file configfile

# $(call grub_image,FORMAT,MODULE-FOLDER,PACKAGE,PREFIX,MODULES), as a recipe
define grub_image
$(call need,grub-mkimage,grub-common)
$(call need_file,$(2)/kernel.img,$(3))
@mkdir -p $(@D)
$(quiet)grub-mkimage -O $(1) -d $(2) -p '$(4)/boot/grub' -o $@ $(5)
endef

$(media)/disk-core.img: boot/stick/stick.mk $(call fetched,x86_64)
	$(call grub_image,i386-pc,$(grub_bios),grub-pc-bin,($(comma)msdos1),$(grub_bios_modules))
$(media)/cd-core.img: boot/stick/stick.mk $(call fetched,x86_64)
	$(call grub_image,i386-pc-eltorito,$(grub_bios),grub-pc-bin,,$(grub_bios_modules))

define grub_efi_rule
$(media)/$($(1)_efi_loader): boot/stick/stick.mk $(call fetched,$(1))
	$$(call grub_image,$($(1)_grub),$(call root,$(1))/usr/lib/grub/$($(1)_grub),grub-efi-$($(1)_debian)-bin,, \
		$(grub_efi_modules) $($(1)_grub_modules))
endef
$(foreach arch,$(media_architectures),$(eval $(call grub_efi_rule,$(arch))))

media_loaders := $(foreach arch,$(media_architectures),$(media)/$($(arch)_efi_loader))
media_kernels := $(media_architectures:%=build/pmutest-%.efi) $(if $(with_bios),$(x86_64_kernel))

# Another choice of ARCH must remake the media.
$(media)/architectures: FORCE
	$(call record,$(media_architectures))

$(media)/files.done: $(media_loaders) $(media_kernels) $(media)/architectures boot/stick/grub.cfg \
		boot/stick/pmutest.cfg boot/stick/copy-files
	$(call need,mformat,mtools)
	$(quiet)rm -rf $(media)/files && mkdir -p $(media)/files/EFI/BOOT $(media)/files/boot/grub
	$(quiet)cp $(media_loaders) $(media)/files/EFI/BOOT/
	$(quiet)cp $(media_kernels) $(media)/files/boot/
	$(quiet)cp boot/stick/grub.cfg $(media)/files/boot/grub/
	$(quiet)sed 's/$$/\r/' boot/stick/pmutest.cfg >$(media)/files/pmutest.cfg
	@touch $@

stick_inputs := $(media)/files.done $(if $(with_bios),$(media)/disk-core.img) boot/stick/make-stick
stick_arguments := $(media)/files $(if $(with_bios),$(grub_bios)/boot.img $(media)/disk-core.img)

build/pmutest-usb.img: $(stick_inputs)
	@echo "  STICK $@"
	$(quiet)$(fixed_dates) boot/stick/make-stick $@ $(stick_arguments)

# KEY and CERT reach the script through the environment, so no shell reads their names.
sign: export sign_loaders = $(foreach arch,$(media_architectures),$(arch):$($(arch)_efi_loader))
sign: $(stick_inputs)
	$(call need,sbsign,sbsigntool)
	$(call need,openssl,openssl)
	$(quiet)boot/stick/sign '$(SIGNED)' $(stick_arguments)

$(media)/cd-efi.img: $(media)/files.done boot/stick/cd-efi.cfg
	$(quiet)rm -rf $@ $(media)/cd-efi && mkdir -p $(media)/cd-efi/boot/grub
	$(quiet)cp -r $(media)/files/EFI $(media)/cd-efi/
	$(quiet)cp boot/stick/cd-efi.cfg $(media)/cd-efi/boot/grub/grub.cfg
	$(quiet)$(fixed_dates) mformat -i $@ -C -f 2880 -N 504d5554
	$(quiet)$(fixed_dates) boot/stick/copy-files $(media)/cd-efi $@

# The MBR and the EFI partition let the image boot from a disk too.
cd_bios_flags = -b boot/cd-core.img -no-emul-boot -boot-load-size 4 -boot-info-table \
	--grub2-boot-info --grub2-mbr $(grub_bios)/boot_hybrid.img -eltorito-alt-boot \
	boot/cd-core.img=$(media)/cd-core.img
cd_efi_flags := -e boot/cd-efi.img -no-emul-boot -efi-boot-part --efi-boot-image \
	--protective-msdos-label boot/cd-efi.img=$(media)/cd-efi.img

# Firmware cannot read the CD's own tree, so an options file there would work under BIOS alone.
build/pmutest.iso: $(media)/files.done $(if $(with_bios),$(media)/cd-core.img) $(media)/cd-efi.img
	$(call need,xorriso,xorriso)
	@echo "  ISO $@"
	$(quiet)$(fixed_dates) xorriso -report_about WARNING -as mkisofs -quiet -r -J -V PMUTEST -o $@ \
		--set_all_file_dates @$(fixed_date) -c boot/boot.cat -graft-points \
		EFI=$(media)/files/EFI boot=$(media)/files/boot \
		$(if $(with_bios),$(cd_bios_flags)) $(cd_efi_flags) \
		2>$(media)/xorriso.log || { cat $(media)/xorriso.log >&2; exit 1; }

images += $(if $(media_architectures),build/pmutest-usb.img build/pmutest.iso)
