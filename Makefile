# Everything is written under build/. Each image, check and host target has a *.mk file beside
# its sources. `make ARCH=x86_64` or `make ARCH=arm64,x86_64` builds for those architectures only.
MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:
.SECONDARY:
.DEFAULT_GOAL := all
.PHONY: all kernels clean

ifeq ($(filter -j% clean,$(MAKEFLAGS) $(MAKECMDGOALS))$(filter-out 0,$(MAKELEVEL)),)
MAKEFLAGS += -j$(shell nproc)
endif

# Recipes quote the checkout's path, and Newlib's configure refuses these characters in it.
unsafe := ' " ` \ $$ & \#
ifneq ($(strip $(foreach character,$(unsafe),$(findstring $(character),$(CURDIR)))),)
$(error this checkout's path may hold spaces, but none of $(unsafe); move it)
endif

version := $(shell cat VERSION)
host_arch := $(shell uname -m)
comma := ,
CFLAGS ?= -g
PYTHON ?= /usr/bin/python3
NEWLIB_TARBALL ?= $(or $(lastword $(sort $(wildcard /usr/src/newlib/newlib-*.tar.xz))),newlib-source)

# V=1 shows the commands.
quiet = $(if $(V),,@)
missing = { echo "$(1) is missing: install Debian's $(2), or run tools/setup all" >&2; exit 1; }
# $(call need,PROGRAM,PACKAGE) and $(call need_file,FILE,PACKAGE), in a recipe
need = @command -v $(1) >/dev/null || $(missing)
need_file = @test -f $(1) || $(missing)
# $(call record,TEXT), as the recipe of a file that changes only when the text does
record = @mkdir -p $(@D) && { echo $(1) | cmp -s - $@ || echo $(1) >$@; }

# Debian's packages of another architecture cannot be installed beside the host's, so they are
# unpacked into a folder. $(call root,ARCH) is that folder, or empty where they are installed.
root = $(or $($(1)_packages_folder),$(if $(filter $(1),$(host_arch)),,build/$($(1)_debian)-packages))
fetched = $(if $($(1)_packages),$(addsuffix /complete,$(call root,$(1))))

# Each arch/ARCH/arch.mk gives these settings, as ARCH_NAME. Only the first two are required.
#   kernel, debian            the file that QEMU boots, which boot/ARCH/ makes; Debian's name for ARCH
#   aliases                   other names for `make ARCH=`
#   emulated_pmu              set if QEMU emulates a PMU, which `make run` can then test
#   optional                  set if plain tools/setup leaves its compiler out, so `make` may too
#   cflags, ldflags           for the kernel
#   libraries, library_cflags archives that the kernel links, with rules of their own; their headers
#   packages, packages_folder what to unpack on a host of another architecture; where, if not in build/
#   release                   the Debian release to take those from, if not the host's
#   pe_machine, efi_cflags    for the UEFI application; without the first there is none
#   efi_ldflags               the end of its link command
#   grub, grub_modules        GRUB's platform, without which the media leave ARCH out; more modules
#   efi_loader                the name under which firmware looks for GRUB
all_architectures := $(sort $(patsubst arch/%/arch.mk,%,$(wildcard arch/*/arch.mk)))
include $(all_architectures:%=arch/%/arch.mk)

# ARCH in the environment is meant for Linux's build, so only the command line counts.
arch_names := $(subst $(comma), ,$(if $(filter command line,$(origin ARCH)),$(ARCH)))
arch_named = $(or $(strip $(foreach arch,$(all_architectures), \
		$(if $(filter $(1),$(arch) $($(arch)_aliases)),$(arch)))), \
	$(error ARCH=$(1): there are kernels for $(all_architectures)))
# What is tested or distributed is always whole.
left_out := $(if $(arch_names)$(filter test% tidy dist deb,$(MAKECMDGOALS)),, \
	$(foreach arch,$(all_architectures),$(if $($(arch)_optional), \
		$(shell command -v $(or $(CROSS_$(arch)),$(arch)-linux-gnu-)gcc >/dev/null || echo $(arch)))))
architectures := $(or $(sort $(foreach name,$(arch_names),$(call arch_named,$(name)))), \
	$(filter-out $(left_out),$(all_architectures)))
# What `make` builds and `make install` installs. The *.mk files add to it.
images := $(foreach arch,$(architectures),$($(arch)_kernel))

warnings := -std=gnu11 -Wall -Wextra -Werror -Wshadow -Wmissing-prototypes
# Firmware picks the load address. Interrupt entry saves only the general registers, so each
# arch.mk keeps the compiler to those.
target_cflags := -ffreestanding -fpie -fvisibility=hidden -fomit-frame-pointer \
	-fno-stack-protector -fno-asynchronous-unwind-tables -fno-unwind-tables \
	-ffunction-sections -fdata-sections '-ffile-prefix-map=$(CURDIR)=.' \
	-nostdinc -U__linux__ -Ulinux -U__gnu_linux__
# -O2 makes the kernels larger, and they must stay under 1 MiB.
optimise := -Os

# Only the files that the kernel needs: the rest of Newlib wants floating point.
newlib := build/newlib-source/newlib
newlib_sources := $(addprefix string/,memchr memcmp memcpy memmove memset strcasecmp strcat \
		strchr strcmp strcpy strcspn strlcat strlcpy strlen strncasecmp strncmp strncpy \
		strnlen strpbrk strrchr strspn strstr) \
	ctype/ctype_ ctype/tolower ctype/toupper search/qsort search/bsearch stdlib/strtoul \
	stdlib/strtoull stdio/snprintf stdio/vsnprintf stdio/vfprintf stdlib/mallocr \
	reent/impure reent/sbrkr reent/reent errno/errno stdlib/mlock stdlib/malloc \
	locale/localeconv locale/locale stdlib/mbtowc_r stdlib/wctomb_r stdio/findfp \
	stdio/ssprint_r stdio/ssputs_r
# The integer-only formatter stands in for the full one.
newlib_cflags := -Os -w -fno-builtin -DPREFER_SIZE_OVER_SPEED -DMISSING_SYSCALL_NAMES \
	-DSTRING_ONLY -DINTERNAL_NEWLIB -D_LIBC -DINTEGER_ONLY -D_svfiprintf_r=_svfprintf_r
newlib_allocators := MALLOC FREE REALLOC
# The small versions of these move one byte at a time.
%/string/memset.o %/string/memcpy.o: newlib_cflags += -UPREFER_SIZE_OVER_SPEED

$(newlib)/configure:
	$(call need_file,$(NEWLIB_TARBALL),newlib-source)
	$(call need,xz,xz-utils)
	@mkdir -p build/newlib-source
	$(quiet)tar -xf $(NEWLIB_TARBALL) -C build/newlib-source --strip-components=1 \
		--touch --exclude='*/libgloss' --exclude='*/libc/sys' --exclude='*/iconv/*'

# Newlib 3.3 has the code of these files of 4.5 in vfprintf.c and mallocr.c.
newlib_additions := $(newlib)/libc/stdio/ssprint_r.c $(newlib)/libc/stdio/ssputs_r.c
$(newlib_additions): | $(newlib)/configure
	$(quiet)touch $@
newlib_allocator := $(newlib)/libc/stdlib/_mallocr.c
$(newlib_allocator): | $(newlib)/configure
	$(quiet)test -f $@ || cp $(@D)/mallocr.c $@

# A subfolder named after an architecture is built for it alone, and lib/fdt/ only for those that
# link libfdt. The UEFI loader is a program of its own.
all_sources := $(sort $(shell find lib arch drivers kernel tests boot -path boot/uefi -prune \
	-o -name '*.[cS]' -print))
sources_for = $(foreach file,$(filter-out $(if $(filter %/libfdt.a,$($(1)_libraries)),,lib/fdt/%), \
		$(all_sources)), \
	$(if $(filter $(filter-out $(1),$(all_architectures)),$(subst /, ,$(file))),,$(file)))

define kernel_rules
CROSS_$(1) ?= $(1)-linux-gnu-
$(1)_cc = $$(CROSS_$(1))gcc $$(target_cflags) $$($(1)_cflags) $$($(1)_includes)
# The source tree holds an empty newlib.h, so the configured one must come first.
$(1)_includes = -isystem build/$(1)/newlib -isystem build/$(1)/atomics \
	-isystem $$(newlib)/libc/include -isystem $$($(1)_gcc_include)
$(1)_gcc_include := $$(shell $$(CROSS_$(1))gcc -print-file-name=include 2>/dev/null)
$(1)_settings := Makefile arch/$(1)/arch.mk
$(1)_objects := $$(patsubst %,build/$(1)/%.o,$$(call sources_for,$(1)))
$(1)_ready := build/$(1)/newlib/newlib.h build/$(1)/atomics/stdatomic.h $$($(1)_libraries)

$$(call fetched,$(1)):
	tools/fetch-packages $$(addprefix --release=,$$($(1)_release)) $$(@D) \
		$$($(1)_debian) $$($(1)_packages)

# Newlib's own stdatomic.h predates C11 compilers.
build/$(1)/atomics/stdatomic.h: | build/$(1)/newlib/newlib.h
	@mkdir -p $$(@D)
	$$(quiet)cp $$($(1)_gcc_include)/stdatomic.h $$@

build/$(1)/newlib/newlib.h: | $$(newlib)/configure
	$$(call need,$$(CROSS_$(1))gcc,gcc-$(subst _,-,$(1))-linux-gnu)
	@mkdir -p $$(@D)
	@echo "  CONFIGURE newlib for $(1)"
	$$(quiet)cd $$(@D) && CC="$$(CROSS_$(1))gcc -ffreestanding" ../../../$$(newlib)/configure \
		--host=$(1)-elf --build=$(host_arch)-linux-gnu --no-recursion --disable-multilib \
		--disable-newlib-io-float --enable-newlib-io-long-long \
		--enable-newlib-io-c99-formats --disable-newlib-supplied-syscalls \
		--disable-newlib-multithread --disable-newlib-wide-orient >configure.log 2>&1 \
		|| { cat configure.log >&2; exit 1; }

build/$(1)/newlib/stdlib/mallocr-%.o: build/$(1)/newlib/newlib.h $$($(1)_settings) | $$(newlib_allocator)
	@mkdir -p $$(@D)
	$$(quiet)$$($(1)_cc) $$(newlib_cflags) -DDEFINE_$$* -DHAVE_MMAP=0 -c -o $$@ $$(newlib_allocator)

build/$(1)/newlib/%.o: build/$(1)/newlib/newlib.h $$($(1)_settings) | $$(newlib_additions)
	@mkdir -p $$(@D)
	$$(quiet)$$($(1)_cc) $$(newlib_cflags) -c -o $$@ $$(newlib)/libc/$$*.c

build/$(1)/newlib/libc.a: $$(patsubst %,build/$(1)/newlib/%.o, \
		$$(filter-out stdlib/mallocr,$$(newlib_sources)) \
		$$(addprefix stdlib/mallocr-,$$(newlib_allocators)))
	$$(quiet)rm -f $$@ && $$(CROSS_$(1))ar rcsD $$@ $$^

build/$(1)/%.o: % $$($(1)_settings) VERSION | $$($(1)_ready)
	@mkdir -p $$(@D)
	@echo "  CC $(1) $$<"
	$$(quiet)$$($(1)_cc) $$(warnings) $$(optimise) $$(CFLAGS) -I. -Ibuild -DVERSION='"$$(version)"' \
		-MMD -MP -c -o $$@ $$<

# Removing a source must relink too.
build/$(1)/objects: FORCE
	$$(call record,$$($(1)_objects))

build/$(1)/kernel.elf: $$($(1)_objects) build/$(1)/objects build/$(1)/newlib/libc.a linker/$(1).ld
	@echo "  LD $$@"
	$$(quiet)$$(CROSS_$(1))ld -pie --no-dynamic-linker --gc-sections --build-id=none \
		-z noexecstack -z max-page-size=4096 $$($(1)_ldflags) -T linker/$(1).ld -o $$@ \
		$$($(1)_objects) $$($(1)_libraries) build/$(1)/newlib/libc.a

-include $$($(1)_objects:.o=.d)
endef
$(foreach arch,$(all_architectures),$(eval $(call kernel_rules,$(arch))))

kernels: $(foreach arch,$(architectures),$($(arch)_kernel))

clean:
	rm -rf build

.PHONY: FORCE
FORCE:

include $(sort $(shell find boot drivers tools checks -name '*.mk'))
all: $(images)
ifneq ($(strip $(left_out)),)
	@echo "The $(strip $(left_out)) images were left out for lack of a compiler: run tools/setup all"
endif
