# The screen's QR encoder. Debian's library uses vector registers, so it is compiled from Debian's
# source with the kernels' flags. For an offline build, name a folder that tools/fetch-source or
# tools/fetch-arm64 has filled.
SOURCE_PACKAGES ?= $(or $(ARM64_PACKAGES),build/source-packages)
qrcodegen := $(SOURCE_PACKAGES)/qr-code-generator

$(qrcodegen).version:
	tools/fetch-source $(@D) qr-code-generator

build/qrcodegen.h: $(qrcodegen).version
	$(quiet)mkdir -p $(@D) && cp $(qrcodegen)/c/qrcodegen.h $@

define qrcodegen_rules
$(1)_libraries += build/$(1)/qrcodegen.o
build/$(1)/kernel.elf: build/$(1)/qrcodegen.o
build/$(1)/kernel/screen/qr_code.c.o: build/qrcodegen.h

# With -fbuiltin, it needs no abs() from Newlib.
build/$(1)/qrcodegen.o: $(qrcodegen).version $$($(1)_settings) | $$($(1)_ready)
	$$(quiet)$$($(1)_cc) $$(optimise) -fbuiltin -DNDEBUG -c -o $$@ $(qrcodegen)/c/qrcodegen.c
endef
$(foreach arch,$(all_architectures),$(eval $(call qrcodegen_rules,$(arch))))

tidy/kernel/screen/qr_code.c: build/qrcodegen.h
