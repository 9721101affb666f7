# The device-tree reader is plain C, so it runs on the host against a made-up board.
build/checks/unit/device_tree_test: LDLIBS += -lfdt
build/checks/unit/device_tree_test: \
	$(patsubst %.c,build/checks/unit/%.o,$(wildcard arch/aarch64/device_tree/*.c))
unit-tests: build/checks/board.dtb

build/checks/board.dtb: checks/tables/board.dts
	$(call need,dtc,device-tree-compiler)
	@mkdir -p $(@D)
	$(quiet)dtc -q -o $@ $<
