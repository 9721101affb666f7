/* The board's hardware watchdogs, by Linux's bindings. */
#include <libfdt.h>
#include <string.h>

#include "lib/fdt/readers.h"
#include "lib/firmware_bytes.h"
#include "lib/glob.h"

static const struct {
	const char *compatible;
	enum board_watchdog_kind kind;
} bindings[] = {
	{ "arm,sbsa-gwdt", WATCHDOG_SBSA },	      { "arm,sp805", WATCHDOG_SP805 },
	{ "snps,dw-wdt", WATCHDOG_DESIGNWARE },	      { "fsl,imx21-wdt", WATCHDOG_IMX },
	{ "amlogic,meson-gxbb-wdt", WATCHDOG_MESON }, { "allwinner,sun6i-a31-wdt", WATCHDOG_SUNXI },
	{ "cdns,wdt-r1p2", WATCHDOG_CADENCE },	      { "brcm,bcm2835-pm-wdt", WATCHDOG_BCM2835 },
	{ "qcom,kpss-wdt", WATCHDOG_QUALCOMM },	      { "mediatek,mt6589-wdt", WATCHDOG_MEDIATEK },
	{ "mediatek,mt6795-wdt", WATCHDOG_MEDIATEK }, { "mediatek,mt7986-wdt", WATCHDOG_MEDIATEK },
	{ "mediatek,mt7988-wdt", WATCHDOG_MEDIATEK }, { "mediatek,mt8183-wdt", WATCHDOG_MEDIATEK },
	{ "mediatek,mt8186-wdt", WATCHDOG_MEDIATEK }, { "mediatek,mt8188-wdt", WATCHDOG_MEDIATEK },
	{ "mediatek,mt8192-wdt", WATCHDOG_MEDIATEK }, { "mediatek,mt8195-wdt", WATCHDOG_MEDIATEK },
};

static enum board_watchdog_kind kind_of(const struct dt_node *node)
{
	for (size_t i = 0; i < ARRAY_SIZE(bindings); i++)
		if (dt_node_is_compatible(node, NAMES(bindings[i].compatible)))
			return bindings[i].kind;
	return WATCHDOG_OTHER;
}

static void visit(const struct dt_node *node, void *info)
{
	const char *name = fdt_get_name(node->tree, node->offset, NULL);
	const char *compatible = dt_node_text(node, "compatible");
	struct board_watchdog watchdog = { .big_endian = dt_node_has(node, "big-endian") };
	struct memory_range range;

	if (!*compatible || !name ||
	    !(globs_match("watchdog*,wdt*", name) || globs_match("*wdt*,*sp805", compatible)))
		return;
	if (dt_node_range(node, 0, &range) && range.base % sizeof(uint32_t) == 0) {
		watchdog.base = range.base;
		watchdog.kind = kind_of(node);
	}
	if (watchdog.big_endian && watchdog.kind != WATCHDOG_IMX)
		watchdog.kind = WATCHDOG_OTHER;
	bytes_append_word((struct bytes){ (const uint8_t *)compatible, strlen(compatible) },
			  watchdog.name, sizeof(watchdog.name));
	machine_add_watchdog(info, &watchdog);
}

void dt_read_watchdogs(struct machine *info, const void *tree)
{
	dt_walk(tree, visit, info);
}
