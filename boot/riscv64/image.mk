build/pmutest-riscv64.img: build/riscv64/kernel.bin
	@echo "  IMAGE $@"
	$(quiet)cp $< $@
