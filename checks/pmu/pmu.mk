# Whether the tests catch the models' faults. FAULTS chooses among them, by name or by kind.
.PHONY: test-faults fault-score

FAULT_SEEDS ?= 3
fault_score = $(PYTHON) checks/pmu/fault_score.py $(foreach glob,$(FAULTS),'$(glob)')

test: test-faults
test-faults: build/pmutest-x86_64.elf build/pmutest-riscv64.img
	$(fault_score)

# The whole default run for each fault and seed. It takes over an hour, so CI leaves it out.
fault-score: build/pmutest-x86_64.elf build/pmutest-riscv64.img
	$(fault_score) --whole-run --seeds $(FAULT_SEEDS)

build/checks/unit/absence_test: build/checks/unit/tests/x86_64/discovery/absence.o

# Looks for false alarms. The whole series takes too long for CI, which runs its start.
.PHONY: healthy-boots test-healthy
BOOTS ?= 2000
FIRST_SEED ?= 1

healthy-boots: kernels
	$(PYTHON) checks/pmu/healthy_boots.py --each-habit --boots $(BOOTS) --first-seed $(FIRST_SEED)

test: test-healthy
test-healthy: kernels
	$(PYTHON) checks/pmu/healthy_boots.py --boots 24

# Whether each fault's first failure gives a short script that is right. `make test` has a sample.
.PHONY: script-score
script-score: build/pmutest-x86_64.elf
	$(PYTHON) checks/pmu/script_score.py --whole-run $(foreach glob,$(FAULTS),'$(glob)')

# The x86 drivers' probes, on the host. DUMPS is a folder of CPUID dumps, such as InstLatx64's.
.PHONY: check-cpuid
check-cpuid: build/checks/probe_cpuid
	$(PYTHON) checks/pmu/cpuid_dumps.py '$(DUMPS)'

unit-tests: build/checks/probe_cpuid
build/checks/probe_cpuid: $(addprefix build/checks/unit/,checks/pmu/probe_cpuid.o \
	$(addprefix drivers/pmu/x86_64/,amd.o knc.o intel/intel.o ibs/ibs.o) product.a)
	@echo "  LD $@"
	$(quiet)$(CC) $(sanitizers_unit) -o $@ $^
