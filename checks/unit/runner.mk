# These parts of the runner and the report are plain C, so they run on the host.
build/checks/unit/registration_test: \
	$(patsubst %,build/checks/unit/kernel/runner/%.o,suite registries)
build/checks/unit/notes_test: $(patsubst %,build/checks/unit/kernel/%/notes.o,runner report)
build/checks/unit/expect_test: build/checks/unit/kernel/runner/expect.o
