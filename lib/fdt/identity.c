/* The root node's properties in the Devicetree Specification, and the real-time clock. */
#include <libfdt.h>
#include <string.h>

#include "lib/fdt/readers.h"
#include "lib/firmware_bytes.h"

static void append(char field[IDENTITY_SIZE], const char *text, size_t length)
{
	bytes_append_word((struct bytes){ (const uint8_t *)text, length }, field, IDENTITY_SIZE);
}

static void append_property(char field[IDENTITY_SIZE], const struct dt_node *node, const char *name)
{
	const char *text = dt_node_text(node, name);

	append(field, text, strlen(text));
}

static void visit(const struct dt_node *node, void *context)
{
	struct machine *info = context;
	struct machine_identity *identity = &info->identity;
	struct memory_range range;

	if (!node->parent) {
		const char *compatible = dt_node_text(node, "compatible");

		/* The first entry is "manufacturer,model". */
		if (strchr(compatible, ','))
			append(identity->maker, compatible, strcspn(compatible, ","));
		append(identity->product, info->name, strlen(info->name));
		append_property(identity->serial, node, "serial-number");
	} else if (dt_node_is_top(node, "chosen") && *dt_node_text(node, "u-boot,version")) {
		append(identity->firmware, "U-Boot", strlen("U-Boot"));
		append_property(identity->firmware, node, "u-boot,version");
	} else if (info->rtc.kind == RTC_NONE &&
		   dt_node_is_compatible(node, NAMES("arm,pl031", "google,goldfish-rtc")) &&
		   dt_node_range(node, 0, &range)) {
		info->rtc.kind =
			dt_node_is_compatible(node, NAMES("arm,pl031")) ? RTC_PL031 : RTC_GOLDFISH;
		info->rtc.base = range.base;
	}
}

void dt_read_identity(struct machine *info, const void *tree)
{
	dt_walk(tree, visit, info);
}
