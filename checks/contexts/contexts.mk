context_checks := build/checks/unit/checks/unit
build/checks/unit/context_test: $(context_checks)/context_world.o
build/checks/unit/context_property_test: $(context_checks)/context_world.o \
	$(context_checks)/context_reference.o
