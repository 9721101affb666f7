#include "kernel/main.h"

#include "drivers/console/console.h"
#include "kernel/alarm.h"
#include "kernel/cpus.h"
#include "kernel/report/catalog.h"
#include "kernel/report/header.h"
#include "kernel/report/observer.h"
#include "kernel/report/report.h"
#include "kernel/report/verdict.h"
#include "kernel/runner/cpu_job.h"
#include "kernel/runner/plan.h"
#include "kernel/runner/soak.h"
#include "lib/fatal.h"
#include "lib/memory.h"
#include "lib/options.h"
#include "lib/options_file.h"

enum { EXIT_WAIT, EXIT_POWER_OFF, EXIT_REBOOT, EXIT_RETURN };

static unsigned int exit_choice;
static bool only_list, report_is_open;
static const struct firmware *firmware;

OPTION(.name = "exit", .form = "wait|poweroff|reboot|return", .parse = option_choice,
       .store = &exit_choice,
       .help = "What to do after the report; return goes back to UEFI. Default: wait");
OPTION(.name = "list", .parse = option_flag, .store = &only_list,
       .help = "Print the tests with their rules, the options, errata and model faults; run nothing");

static void end_report(enum verdict verdict, const char *cause)
{
	if (cause)
		report_line("Bail out! %s", cause);
	report_close(verdict);
	report_is_open = false;
	notify(verdict, verdict, cause);
}

__attribute__((noreturn)) static void leave(void)
{
	/* With no timer at all, QEMU warns under -icount while it powers off. */
	alarm_set(ALARM_SLEEP, 3600 * SECOND, NULL);
	if (exit_choice == EXIT_POWER_OFF) {
		if (firmware && firmware->power_off)
			firmware->power_off();
		arch_power_off();
	} else if (exit_choice == EXIT_REBOOT) {
		if (firmware && firmware->reboot)
			firmware->reboot();
		arch_reboot();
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
	}
	leave();
}

static const char *either(const char *first, const char *second)
{
	return first ? first : second;
}

/* The command line comes last, so that it wins. */
static const char *read_options(const struct boot_info *boot)
{
	const char *error = NULL;

	if (boot->options_file)
		error = options_file_parse(boot->options_file, boot->options_file_size);
	if (boot->command_line)
		error = either(error, options_parse_command_line(boot->command_line));
	if (exit_choice == EXIT_RETURN && !boot->firmware) {
		exit_choice = EXIT_WAIT;
		error = either(error,
			       "exit=return: only the UEFI application has anywhere to return to");
	}
	return error;
}

static enum verdict test_machine(const char **cause)
{
	struct cpuset lost = { 0 }, cpus;

	targets_list();
	*cause = plan_make();
	if (*cause)
		return VERDICT_ERROR;
	if (only_list) {
		report_catalog();
		report_line("1..0 # SKIP list runs no test");
		return VERDICT_MODEL_PASS;
	}
	*cause = cpus_start();
	if (*cause)
		return VERDICT_ERROR;
	cpus = cpus_tested;
	cpuset_add(&cpus, 0);
	cpus_run_in_turn(&cpus, cpu_job_init_cpu, NULL, &lost);
	/* Firmware can trap an access to the PMU, and never come back. */
	report_comment("probe", "PMUs");
	report_flush();
	targets_probe();
	report_findings();
	run_passes();
	targets_restore();
	return summarise(cause);
}

enum verdict kernel_main(struct boot_info *boot)
{
	const char *cause = either(boot->error, read_options(boot)), *unfit;
	enum verdict verdict = VERDICT_ERROR;

	firmware = boot->firmware;
	memory_init(boot, &machine);
	unfit = arch_init(boot);
	cause = either(either(unfit, cause), console_init(&machine));
	alarm_init();
	case_init();
	fatal_set_hook(on_fatal);
	notify(start, boot);
	report_open(firmware);
	report_is_open = true;
	report_machine(boot);
	if (!cause)
		verdict = test_machine(&cause);
	end_report(verdict, cause);
	if (exit_choice != EXIT_RETURN)
		leave();
	cpus_stop();
	arch_leave();
	return verdict;
}
