# `make test`, and clang-tidy with the flags that each file is built with.
.PHONY: test test-hypervisors test-inputs unit-tests tidy

host_sources := $(filter-out lib/newlib/%,$(filter lib/%.c drivers/%.c,$(all_sources)))
host_sources := $(filter-out drivers/model/%,$(host_sources)) \
	$(filter-out %/task.c %/soft_events.c,$(filter kernel/perfmon/%.c,$(all_sources)))
host_cflags := $(warnings) -O1 -g -I. -Ibuild -D_GNU_SOURCE
sanitizers_unit := -fsanitize=address,undefined -fno-sanitize-recover=all
sanitizers_unit/threads := -fsanitize=thread -pthread

# A program takes only the sources that it uses from the archive, and fakes what they call below.
# A *.mk file adds others as prerequisites: build/checks/unit/NAME_test: build/checks/unit/PATH.o
define host_rules
$(1)_programs := $$(patsubst checks/%.c,build/checks/%,$$(sort $$(wildcard checks/$(1)/*_test.c)))
$(1)_objects := $$(patsubst %.c,build/checks/$(1)/%.o,$$(host_sources))

build/checks/$(1)/%.o: %.c Makefile checks/checks.mk
	@mkdir -p $$(@D)
	$$(quiet)$$(CC) $$(host_cflags) $$(sanitizers_$(1)) -MMD -MP -c -o $$@ $$<

build/checks/$(1)/product.a: $$($(1)_objects)
	$$(quiet)rm -f $$@ && $$(AR) rcs $$@ $$^

build/checks/$(1)/%_test: build/checks/$(1)/checks/$(1)/%_test.o build/checks/$(1)/product.a
	@echo "  LD $$@"
	$$(quiet)$$(CC) $$(sanitizers_$(1)) -o $$@ $$(filter %.o,$$^) $$(filter %.a,$$^) \
		-lcmocka $$(LDLIBS)

unit-tests: $$($(1)_programs)
-include $$(shell find build/checks/$(1) -name '*.d' 2>/dev/null)
endef
$(foreach kind,unit unit/threads,$(eval $(call host_rules,$(kind))))

pytest = $(PYTHON) -m pytest -c checks/pytest.ini -n $(shell nproc) checks
test-inputs: all unit-tests
test: test-inputs
	$(pytest) -m 'not hypervisor' $(PYTEST_FLAGS)

# These boot Linux on an emulator, and pmutest as its KVM guest. Each takes minutes.
test-hypervisors: kernels machines
	$(pytest) -m hypervisor $(PYTEST_FLAGS)

# The emulated PMUs compile only inside the source trees of QEMU and Bochs.
TIDY_FILES ?= $(sort $(shell find lib arch drivers kernel tests boot checks \
	-path checks/machines -prune -o -name '*.c' -print))
tidy_arch = $(firstword $(filter $(all_architectures),$(subst /, ,$(1))) \
	$(if $(findstring aarch64,$(1))$(filter lib/fdt/%,$(1)),aarch64,x86_64))
tidy_kernel_flags = --target=$(1)-none-elf -std=gnu11 -ffreestanding -nostdlibinc -I. -Ibuild \
	-isystem build/$(1)/newlib -isystem $(newlib)/libc/include -include stdint.h \
	$($(1)_library_cflags) -DVERSION='"$(version)"'
tidy_flags = $(if $(filter checks/%,$(1)),$(host_cflags), \
	$(call tidy_kernel_flags,$(call tidy_arch,$(1))))

# A *.mk file sets tidy_extra_flags for those of its files that need more.
tidy: $(addprefix tidy/,$(TIDY_FILES))
tidy/%: FORCE | $(foreach arch,$(architectures),$($(arch)_ready))
	@clang-tidy --quiet $* -- $(call tidy_flags,$*) $(tidy_extra_flags) 2>&1 | \
		{ ! grep -v 'warnings\? generated'; }
