# The drivers register themselves, so nothing would pull them from the archive.
build/checks/unit/ibs_test: build/checks/unit/drivers/pmu/x86_64/ibs.o
build/checks/unit/knc_test: build/checks/unit/drivers/pmu/x86_64/knc.o
