# `make install`, `make uninstall`, `make deb`, `make dist` and `make notices`.
.PHONY: install uninstall deb dist notices

PREFIX ?= /usr/local
# Through the environment, so that no character in a path means anything to the shell.
install uninstall: export install_folder = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))

build/pmutest.1: tools/package/pmutest.1 VERSION
	@mkdir -p $(@D)
	$(quiet)sed 's/@VERSION@/$(version)/' $< >$@

other_releases := $(foreach arch,$(architectures),$(if $($(arch)_release),$(call fetched,$(arch))))
build/notices/versions.txt: tools/package/collect-notices build/qrcodegen.h $(other_releases) \
		| $(newlib)/configure
	$(quiet)$< $(@D) $(dir $(newlib)) $(qrcodegen) $(dir $(other_releases))
notices: build/notices/versions.txt

# `all` holds these too, so that `sudo make install` leaves none of root's files in build/.
all: notices build/pmutest.1

install: all
	$(quiet)tools/package/install add "$$install_folder" $(images)
	$(quiet)$(PYTHON) -m compileall -q "$$install_folder/share/pmutest/pmutest_host"

uninstall:
	$(quiet)tools/package/install remove "$$install_folder"

# The files in a package have the date of the commit, so that two builds agree.
SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || echo $(fixed_date))
packing = $(quiet)SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH)

deb: all
	$(call need,dpkg-deb,dpkg)
	$(packing) tools/package/make-deb build/pmutest_$(version)_all.deb $(images)

dist: all
	$(packing) tools/package/make-dist build/pmutest-$(version).tar.gz $(images)
