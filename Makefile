# Everything is written under build/. Each image, check and host target has a *.mk file beside
# its sources.
MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:
.SECONDARY:
.DEFAULT_GOAL := all
.PHONY: all kernels clean

ifeq ($(filter -j% clean,$(MAKEFLAGS) $(MAKECMDGOALS))$(filter-out 0,$(MAKELEVEL)),)
MAKEFLAGS += -j$(shell nproc)
endif

version := $(shell cat VERSION)
architectures := x86_64 aarch64
CFLAGS ?= -g
PYTHON ?= /usr/bin/python3
NEWLIB_TARBALL ?= $(or $(lastword $(sort $(wildcard /usr/src/newlib/newlib-*.tar.xz))),newlib-source)
CROSS_x86_64 ?= x86_64-linux-gnu-
CROSS_aarch64 ?= aarch64-linux-gnu-

# V=1 shows the commands.
quiet = $(if $(V),,@)
# $(call need,PROGRAM,PACKAGE), in a recipe
need = @command -v $(1) >/dev/null || { \
	echo "$(1) is missing: install Debian's $(2), or run tools/setup" >&2; exit 1; }

warnings := -std=gnu11 -Wall -Wextra -Werror -Wshadow -Wmissing-prototypes
# Interrupt entry saves no vector registers, and firmware picks the load address.
target_cflags := -ffreestanding -mgeneral-regs-only -fpie -fvisibility=hidden -fomit-frame-pointer \
	-fno-stack-protector -fno-asynchronous-unwind-tables -fno-unwind-tables \
	-ffunction-sections -fdata-sections '-ffile-prefix-map=$(CURDIR)=.' \
	-nostdinc -U__linux__ -Ulinux -U__gnu_linux__
# -O2 makes the kernels larger, and they must stay under 1 MiB.
optimise := -Os
# Interrupts push their frame right below the stack pointer.
x86_64_cflags := -mno-red-zone -fcf-protection=none
# Early code runs with the MMU off, where an unaligned access traps.
aarch64_cflags = -mstrict-align -mno-outline-atomics -idirafter $(ARM64_PACKAGES)/usr/include
x86_64_compiler := gcc
aarch64_compiler := gcc-aarch64-linux-gnu
aarch64_libraries = $(ARM64_PACKAGES)/usr/lib/aarch64-linux-gnu/libfdt.a

# Debian's arm64 packages cannot be installed beside the amd64 ones, so they are unpacked
# here. For an offline build, name a folder that tools/fetch-arm64 has filled.
ARM64_PACKAGES ?= build/arm64-packages
arm64_packages := $(ARM64_PACKAGES)/complete
$(arm64_packages):
	tools/fetch-arm64 $(ARM64_PACKAGES)

# Only the files that the kernel needs: the rest of Newlib wants floating point.
newlib := build/newlib-source/newlib
newlib_sources := $(addprefix string/,memchr memcmp memcpy memmove memset strcasecmp strcat \
		strchr strcmp strcpy strcspn strlcat strlcpy strlen strncasecmp strncmp strncpy \
		strnlen strpbrk strrchr strspn strstr) \
	ctype/ctype_ ctype/tolower ctype/toupper search/qsort search/bsearch stdlib/strtoul \
	stdlib/strtoull stdio/snprintf stdio/vsnprintf stdio/vfprintf stdlib/mallocr \
	reent/impure reent/sbrkr reent/reent errno/errno stdlib/mlock stdlib/malloc \
	locale/localeconv locale/locale stdlib/mbtowc_r stdlib/wctomb_r
# The integer-only formatter stands in for the full one.
newlib_cflags := -Os -w -fno-builtin -DPREFER_SIZE_OVER_SPEED -DMISSING_SYSCALL_NAMES \
	-DSTRING_ONLY -DINTERNAL_NEWLIB -DINTEGER_ONLY -D_svfiprintf_r=_svfprintf_r
newlib_allocators := MALLOC FREE REALLOC
# The small versions of these move one byte at a time.
%/string/memset.o %/string/memcpy.o: newlib_cflags += -UPREFER_SIZE_OVER_SPEED

$(newlib)/configure:
	@test -f $(NEWLIB_TARBALL) || { \
		echo "Newlib's source is missing: install Debian's newlib-source" >&2; exit 1; }
	$(call need,xz,xz-utils)
	@mkdir -p build/newlib-source
	$(quiet)tar -xf $(NEWLIB_TARBALL) -C build/newlib-source --strip-components=1 \
		--touch --exclude='*/libgloss' --exclude='*/libc/sys' --exclude='*/iconv/*'

# A subfolder named after an architecture is built for it alone, and lib/fdt/ only for those that
# link libfdt. The UEFI loader is a program of its own.
all_sources := $(sort $(shell find lib arch drivers kernel tests boot -path boot/uefi -prune \
	-o -name '*.[cS]' -print))
sources_for = $(foreach file,$(filter-out $(if $(filter %/libfdt.a,$($(1)_libraries)),,lib/fdt/%), \
		$(all_sources)), \
	$(if $(filter $(filter-out $(1),$(architectures)),$(subst /, ,$(file))),,$(file)))

define kernel_rules
$(1)_cc = $$(CROSS_$(1))gcc $$(target_cflags) $$($(1)_cflags) $$($(1)_includes)
# The source tree holds an empty newlib.h, so the configured one must come first.
$(1)_includes = -isystem build/$(1)/newlib -isystem build/$(1)/atomics \
	-isystem $$(newlib)/libc/include -isystem $$($(1)_gcc_include)
$(1)_gcc_include := $$(shell $$(CROSS_$(1))gcc -print-file-name=include 2>/dev/null)
$(1)_objects := $$(patsubst %,build/$(1)/%.o,$$(call sources_for,$(1)))
$(1)_ready := build/$(1)/newlib/newlib.h build/$(1)/atomics/stdatomic.h \
	$$(if $$($(1)_libraries),$$(arm64_packages))

# Newlib's own stdatomic.h predates C11 compilers.
build/$(1)/atomics/stdatomic.h: | build/$(1)/newlib/newlib.h
	@mkdir -p $$(@D)
	$$(quiet)cp $$($(1)_gcc_include)/stdatomic.h $$@

build/$(1)/newlib/newlib.h: | $$(newlib)/configure
	$$(call need,$$(CROSS_$(1))gcc,$$($(1)_compiler))
	@mkdir -p $$(@D)
	@echo "  CONFIGURE newlib for $(1)"
	$$(quiet)cd $$(@D) && CC="$$(CROSS_$(1))gcc -ffreestanding" ../../../$$(newlib)/configure \
		--host=$(1)-elf --build=$$$$(uname -m)-linux-gnu --no-recursion --disable-multilib \
		--disable-newlib-io-float --enable-newlib-io-long-long \
		--enable-newlib-io-c99-formats --disable-newlib-supplied-syscalls \
		--disable-newlib-multithread --disable-newlib-wide-orient >configure.log 2>&1 \
		|| { cat configure.log >&2; exit 1; }

build/$(1)/newlib/stdlib/mallocr-%.o: build/$(1)/newlib/newlib.h Makefile
	@mkdir -p $$(@D)
	$$(quiet)$$($(1)_cc) $$(newlib_cflags) -DDEFINE_$$* -c -o $$@ $$(newlib)/libc/stdlib/mallocr.c

build/$(1)/newlib/%.o: build/$(1)/newlib/newlib.h Makefile
	@mkdir -p $$(@D)
	$$(quiet)$$($(1)_cc) $$(newlib_cflags) -c -o $$@ $$(newlib)/libc/$$*.c

build/$(1)/newlib/libc.a: $$(patsubst %,build/$(1)/newlib/%.o, \
		$$(filter-out stdlib/mallocr,$$(newlib_sources)) \
		$$(addprefix stdlib/mallocr-,$$(newlib_allocators)))
	$$(quiet)rm -f $$@ && $$(CROSS_$(1))ar rcsD $$@ $$^

build/$(1)/%.o: % Makefile VERSION | $$($(1)_ready)
	@mkdir -p $$(@D)
	@echo "  CC $(1) $$<"
	$$(quiet)$$($(1)_cc) $$(warnings) $$(optimise) $$(CFLAGS) -I. -Ibuild -DVERSION='"$$(version)"' \
		-MMD -MP -c -o $$@ $$<

# Removing a source must relink too.
build/$(1)/objects: FORCE
	@mkdir -p $$(@D)
	@echo $$($(1)_objects) | cmp -s - $$@ || echo $$($(1)_objects) >$$@

build/$(1)/kernel.elf: $$($(1)_objects) build/$(1)/objects build/$(1)/newlib/libc.a linker/$(1).ld
	@echo "  LD $$@"
	$$(quiet)$$(CROSS_$(1))ld -pie --no-dynamic-linker --gc-sections --build-id=none \
		-z noexecstack -z max-page-size=4096 $$($(1)_ldflags) -T linker/$(1).ld -o $$@ \
		$$($(1)_objects) $$($(1)_libraries) build/$(1)/newlib/libc.a

-include $$($(1)_objects:.o=.d)
endef
$(foreach arch,$(architectures),$(eval $(call kernel_rules,$(arch))))

all: kernels
kernels: build/pmutest-x86_64.elf build/pmutest-aarch64.img

clean:
	rm -rf build

.PHONY: FORCE
FORCE:

include $(sort $(shell find boot drivers tools checks -name '*.mk'))
