# `make install`, `make uninstall`, `make deb` and `make notices`.
.PHONY: install uninstall deb notices

PREFIX ?= /usr/local
# Through the environment, so that no character in a path means anything to the shell.
install uninstall: export install_folder = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))

build/pmutest.1: tools/package/pmutest.1 VERSION
	@mkdir -p $(@D)
	$(quiet)sed 's/@VERSION@/$(version)/' $< >$@

build/notices/versions.txt: tools/package/collect-notices $(arm64_packages) | $(newlib)/configure
	$(quiet)$< $(@D) $(dir $(newlib)) $(ARM64_PACKAGES)
notices: build/notices/versions.txt

# `all` holds these too, so that `sudo make install` leaves none of root's files in build/.
all: notices build/pmutest.1

install: all
	$(quiet)tools/package/install add "$$install_folder"
	$(quiet)$(PYTHON) -m compileall -q "$$install_folder/share/pmutest/pmutest_host"

uninstall:
	$(quiet)tools/package/install remove "$$install_folder"

deb: all
	$(call need,dpkg-deb,dpkg)
	$(quiet)tools/package/make-deb build/pmutest_$(version)_all.deb
