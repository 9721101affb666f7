/* The part of .bss that belongs to one run; see kernel/run_state.h. */
run_bss_start = .;
"build/*/drivers/pmu/*"(.bss .bss.* .sbss .sbss.*)
"build/*/drivers/model/*"(.bss .bss.* .sbss .sbss.*)
"build/*/kernel/*/*"(.bss .bss.* .sbss .sbss.*)
"build/*/tests/*"(.bss .bss.* .sbss .sbss.*)
run_bss_end = .;
