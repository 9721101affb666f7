# The driver registers itself, so nothing would pull it from the archive.
build/checks/unit/io_error_test: build/checks/unit/drivers/pmu/x86_64/intel/intel.o
