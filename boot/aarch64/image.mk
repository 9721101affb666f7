build/pmutest-aarch64.img: build/aarch64/packed.bin
	@echo "  IMAGE $@"
	$(quiet)cp $< $@
