# Too long for CI.
.PHONY: healthy-boots
BOOTS ?= 1000
FIRST_SEED ?= 1

healthy-boots: kernels
	$(PYTHON) checks/pmu/healthy_boots.py --boots $(BOOTS) --first-seed $(FIRST_SEED)
