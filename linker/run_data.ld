/* The part of .data that belongs to one run; see kernel/run_state.h. */
run_data_start = .;
"build/*/drivers/pmu/*"(.data .data.* .sdata .sdata.*)
"build/*/drivers/model/*"(.data .data.* .sdata .sdata.*)
"build/*/kernel/*/*"(.data .data.* .sdata .sdata.*)
"build/*/tests/*"(.data .data.* .sdata .sdata.*)
run_data_end = .;
