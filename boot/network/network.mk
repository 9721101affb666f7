# Beside the kernels, so that build/ can be served as it is.
images += build/pmutest.ipxe
build/pmutest.ipxe: boot/network/pmutest.ipxe
	@mkdir -p $(@D)
	$(quiet)cp $< $@
