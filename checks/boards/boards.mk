# `make survey-boards` reads all of Debian's arm64 device trees. It is no part of `make test`.
.PHONY: survey-boards
BOARDS_LEAST ?= 700

build/checks/survey: build/checks/unit/checks/boards/survey.o build/checks/unit/product.a
	@echo "  LD $@"
	$(quiet)$(CC) $(sanitizers_unit) -o $@ $^ -lfdt

# GCC 12's sanitizers cannot place their shadow memory under the widest address randomisation.
survey-boards: build/checks/survey
	$(quiet)trees=$$(checks/machines/device-trees) && cd "$$trees"/usr/lib/linux-image-* && \
		setarch -R "$(CURDIR)/$<" $(BOARDS_LEAST) $$(find * -name "*.dtb" | sort) >"$(CURDIR)/build/boards.txt"
	@echo "Each tree's reading is in build/boards.txt."

build/checks/unit/board_devices_test: build/checks/unit/arch/aarch64/gic/stacked.o
