#include "boot/firmware_calls.h"

static struct firmware loader, wrappers;
static void (*enter_firmware)(void), (*leave_firmware)(void);

static const char *save(const char *text, size_t length)
{
	const char *problem;

	enter_firmware();
	problem = loader.save(text, length);
	leave_firmware();
	return problem;
}

static const char *saved_as(void)
{
	const char *name;

	enter_firmware();
	name = loader.saved_as();
	leave_firmware();
	return name;
}

static bool read_progress(char *text, size_t length)
{
	bool done;

	enter_firmware();
	done = loader.read_progress(text, length);
	leave_firmware();
	return done;
}

static bool write_progress(const char *text, size_t length)
{
	bool done;

	enter_firmware();
	done = loader.write_progress(text, length);
	leave_firmware();
	return done;
}

static bool date(struct date *now)
{
	bool known;

	enter_firmware();
	known = loader.date(now);
	leave_firmware();
	return known;
}

static int read_key(unsigned int milliseconds)
{
	int key;

	enter_firmware();
	key = loader.read_key(milliseconds);
	leave_firmware();
	return key;
}

static void call(void (*service)(void))
{
	enter_firmware();
	service();
	leave_firmware();
}

static void close_files(void)
{
	call(loader.close_files);
}

static void power_off(void)
{
	call(loader.power_off);
}

static void reboot(void)
{
	call(loader.reboot);
}

void firmware_calls_wrap(struct boot_info *boot, void (*enter)(void), void (*leave)(void))
{
	enter_firmware = enter;
	leave_firmware = leave;
	loader = *boot->firmware;
	wrappers = (struct firmware){
		.save = loader.save ? save : NULL,
		.saved_as = loader.save && loader.saved_as ? saved_as : NULL,
		.read_progress = loader.read_progress ? read_progress : NULL,
		.write_progress = loader.write_progress ? write_progress : NULL,
		.close_files = loader.close_files ? close_files : NULL,
		.date = loader.date ? date : NULL,
		.read_key = loader.read_key ? read_key : NULL,
		.power_off = loader.power_off ? power_off : NULL,
		.reboot = loader.reboot ? reboot : NULL,
	};
	boot->firmware = &wrappers;
}
