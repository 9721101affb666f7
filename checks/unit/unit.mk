context_checks := build/checks/unit/checks/unit
build/checks/unit/context_test: $(context_checks)/context_world.o
build/checks/unit/context_property_test: $(context_checks)/context_world.o \
	$(context_checks)/context_reference.o
# The drivers register themselves, so nothing would pull them from the archive.
build/checks/unit/ibs_test: build/checks/unit/drivers/pmu/x86_64/ibs/ibs.o
build/checks/unit/knc_test: build/checks/unit/drivers/pmu/x86_64/knc.o
# The device-tree reader runs on the host, against the made-up board of board.dts.
build/checks/unit/device_tree_test: LDLIBS += -lfdt
unit-tests: build/checks/board.dtb

build/checks/board.dtb: checks/unit/board.dts
	$(call need,dtc,device-tree-compiler)
	@mkdir -p $(@D)
	$(quiet)dtc -q -o $@ $<
