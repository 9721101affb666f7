#include "kernel/report/identity.h"

#include "kernel/report/report.h"
#include "kernel/rtc.h"
#include "lib/machine.h"
#include "lib/options.h"

static bool anonymous;

OPTION(.name = "anonymous", .parse = option_flag, .store = &anonymous,
       .help = "Leave the machine's serial number and UUID out of the report, the screen and the QR code");

static void report_known(const char *key, const char *value)
{
	if (*value)
		report_comment("identity", "%s: %s", key, value);
}

void report_identity(const struct firmware *firmware)
{
	const struct machine_identity *identity = &machine.identity;
	struct date date;

	if (rtc_read(firmware, &date))
		report_comment("date", "%u-%02u-%02uT%02u:%02u:%02u", date.year, date.month,
			       date.day, date.hour, date.minute, date.second);
	report_known("maker", identity->maker);
	report_known("product", identity->product);
	if (!anonymous) {
		report_known("serial", identity->serial);
		report_known("uuid", identity->uuid);
	}
	report_known("firmware", identity->firmware);
}
