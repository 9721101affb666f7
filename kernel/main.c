#include "kernel/main.h"

#include <stdio.h>

#include "drivers/console/console.h"
#include "kernel/alarm.h"
#include "kernel/cpus.h"
#include "kernel/report/catalog.h"
#include "kernel/report/header.h"
#include "kernel/report/progress_file.h"
#include "kernel/report/report.h"
#include "kernel/report/summary.h"
#include "kernel/run_state.h"
#include "kernel/runner/case.h"
#include "kernel/runner/observer.h"
#include "kernel/runner/plan.h"
#include "kernel/runner/requests.h"
#include "kernel/runner/runner.h"
#include "kernel/screen/keys.h"
#include "kernel/script/attached.h"
#include "lib/boot_files.h"
#include "lib/fatal.h"
#include "lib/memory.h"
#include "lib/options.h"

enum { EXIT_WAIT, EXIT_POWER_OFF, EXIT_REBOOT, EXIT_RETURN };

static unsigned int exit_choice;
static bool only_list, report_is_open, takes_keys;
static const struct firmware *firmware;

OPTION(.name = "exit", .form = "wait|poweroff|reboot|return", .parse = option_choice,
       .store = &exit_choice,
       .help = "What to do after the report; wait takes keys, and return goes back to UEFI. Default: wait");
OPTION(.name = "list", .parse = option_flag, .store = &only_list,
       .help = "Print the tests with their rules, the options, errata and model faults; run nothing");

static void end_report(enum verdict verdict, const char *cause)
{
	if (cause)
		report_line("Bail out! %s", cause);
	progress_file_finish();
	if (takes_keys)
		screen_keys_discard(firmware);
	report_close(verdict);
	report_is_open = false;
	observers_notify(verdict, verdict, cause);
	if (firmware && firmware->close_files)
		firmware->close_files();
}

/* Each of these two returns only if the machine has no way to do it. */
static void power_off(void)
{
	/* Under -icount, QEMU prints a warning at power-off unless some timer is set. */
	alarm_set(ALARM_SLEEP, 3600 * SECOND, NULL);
	if (firmware && firmware->power_off)
		firmware->power_off();
	arch_power_off();
}

static void reboot(void)
{
	if (firmware && firmware->reboot)
		firmware->reboot();
	arch_reboot();
}

/* Does what exit= and the keys say. It returns only for another run. */
static void leave_run(bool can_run_again)
{
	if (exit_choice == EXIT_POWER_OFF)
		power_off();
	else if (exit_choice == EXIT_REBOOT)
		reboot();
	while (takes_keys) {
		enum command command = screen_keys_wait(firmware, can_run_again);

		if (command == COMMAND_RUN_AGAIN)
			return;
		if (command == COMMAND_REBOOT)
			reboot();
		else
			power_off();
	}
	for (;;)
		cpu_sleep();
}

static void on_fatal(const char *cause)
{
	static bool dying;

	irq_mask();
	if (cpu_current() != 0)
		cpus_hand_over_fatal(cause);
	if (!dying) {
		dying = true;
		alarm_cancel(ALARM_WATCHDOG);
		report_save_lines(true);
		if (report_is_open)
			end_report(VERDICT_ERROR, cause);
	} else {
		takes_keys = false; /* they may be what failed */
	}
	leave_run(false);
}

static void on_exception(const struct frame *frame, const struct exception *exception)
{
	static char cause[160];

	if (case_handle_exception(frame, exception))
		return;
	/* Only the boot CPU may use stdio, but the run ends here in any case. */
	snprintf(cause, sizeof(cause), "%s outside any test, on CPU %u at kernel_main%+lld",
		 exception->name, cpu_current(), (long long)(frame->pc - (uintptr_t)kernel_main));
	fatal(cause);
}

static const char *either(const char *first, const char *second)
{
	return first ? first : second;
}

/* The command line is read last, so that it overrides the file. */
static const char *read_options(const struct boot_info *boot)
{
	const char *error = boot_files_read(boot);

	if (boot->command_line)
		error = either(error, options_parse_command_line(boot->command_line));
	error = either(error, script_load_attached());
	if (exit_choice == EXIT_RETURN && !boot->firmware) {
		exit_choice = EXIT_WAIT;
		error = either(error,
			       "exit=return: only the UEFI application has anywhere to return to");
	}
	return error;
}

static void report_unread_options(void)
{
	if (boot_files_note())
		report_comment("note", "%s", boot_files_note());
	if (*options_ignored())
		report_comment("note", "these words are for Linux, and were ignored: %s",
			       options_ignored());
}

static enum verdict test_machine(const char **cause)
{
	*cause = runner_plan();
	if (*cause)
		return VERDICT_ERROR;
	if (only_list) {
		report_catalog();
		report_line("1..0 # SKIP list runs no test");
		return VERDICT_MODEL_PASS;
	}
	*cause = either(plan_check_model_options(), requests_check());
	if (!*cause)
		*cause = runner_start_cpus();
	if (*cause)
		return VERDICT_ERROR;
	/* Firmware can trap an access to the PMU and never return; the log then ends here. */
	report_comment("probe", "PMUs");
	report_flush();
	*cause = targets_probe();
	if (*cause)
		return VERDICT_ERROR;
	report_findings();
	*cause = progress_file_open(firmware);
	if (*cause)
		return VERDICT_ERROR;
	runner_run();
	*cause = targets_restore();
	report_summary();
	return *cause ? VERDICT_ERROR : verdict_decide(cause);
}

/* With a `cause`, the report only gives that. */
static enum verdict run_once(const struct boot_info *boot, const char *cause)
{
	enum verdict verdict = VERDICT_ERROR;

	observers_notify(start, boot);
	report_open(firmware);
	report_is_open = true;
	report_machine(boot);
	report_unread_options();
	if (!cause)
		verdict = test_machine(&cause);
	end_report(verdict, cause);
	return verdict;
}

enum verdict kernel_main(struct boot_info *boot)
{
	const char *cause, *arch_error;
	enum verdict verdict;
	bool can_run_again;

	firmware = boot->firmware;
	memory_init(boot, &machine);
	cause = either(boot->error, read_options(boot));
	arch_error = arch_init(boot);
	cause = either(either(arch_error, cause), console_init(&machine));
	alarm_init();
	exception_set_hook(on_exception);
	pmu_set_error_hook(case_handle_io_error);
	fatal_set_hook(on_fatal);
	takes_keys = exit_choice == EXIT_WAIT && !arch_error;
	can_run_again = takes_keys && !cause && run_state_save();
	verdict = run_once(boot, cause);
	while (exit_choice != EXIT_RETURN) {
		leave_run(can_run_again);
		run_state_restore();
		run_once(boot, NULL);
	}
	cpus_stop();
	arch_leave();
	return verdict;
}
