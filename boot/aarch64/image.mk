build/pmutest-aarch64.img: build/aarch64/kernel.bin
	@echo "  IMAGE $@"
	$(quiet)cp $< $@
