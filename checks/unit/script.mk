# The script language is plain C, so it runs on the host. Its tables register themselves.
build/checks/unit/script_test: $(patsubst %,build/checks/unit/kernel/script/%.o, \
	parse format script registers armv8 riscv x86_64/registers)
