# The screen's font: the printable ASCII of an 8 by 16 PSF file, as a C initialiser.
FONT ?= /usr/share/consolefonts/Lat15-TerminusBold16.psf.gz

build/font_glyphs.inc: drivers/console/font.mk
	@test -f $(FONT) || { \
		echo "$(FONT) is missing: install Debian's console-setup-linux" >&2; exit 1; }
	@gzip -dcf $(FONT) | od -An -tx1 -N4 | grep -q '36 04 .. 10' || { \
		echo "$(FONT) is not an 8 by 16 font in PSF version 1" >&2; exit 1; }
	@mkdir -p $(@D)
	$(quiet)gzip -dcf $(FONT) | od -An -v -tu1 -j $$((4 + 32 * 16)) -N $$((95 * 16)) | \
		sed 's/[0-9][0-9]*/&,/g' >$@

$(foreach arch,$(all_architectures),build/$(arch)/drivers/console/font.c.o) \
$(foreach kind,unit unit/threads,build/checks/$(kind)/drivers/console/font.o) \
tidy/drivers/console/font.c: build/font_glyphs.inc
