# Every register access of every test on a model passes through these, so speed comes before size.
model_hot_sources := $(addprefix drivers/pmu/model/,bank_count.c clock.c core.c host.c seam.c work.c)
$(foreach arch,$(architectures),$(model_hot_sources:%=build/$(arch)/%.o)): optimise = -O2
