# Every register access of every test on a model passes through these, so speed comes before size.
model_hot_sources := drivers/model/counters/count.c \
	$(addprefix drivers/model/core/,clock.c core.c irq.c pmu_io.c work.c)
$(foreach arch,$(architectures),$(model_hot_sources:%=build/$(arch)/%.o)): optimise = -O2
