#include "kernel/screen/grid.h"

#include <stdio.h>
#include <string.h>

#include "kernel/cpus.h"

#define AREA_LIMIT   48
#define NAME_WIDTH   10
#define TILE_GAP     1
#define LEAST_CELLS  4
#define WIDEST_CELL  3
#define HEADING_ROWS 1

/* From best to worst. */
enum mark { MARK_SKIPPED, MARK_PASSED, MARK_KNOWN, MARK_FAILED, MARK_COUNT };

static const struct {
	char glyph;
	struct ink ink;
} marks[MARK_COUNT] = {
	[MARK_SKIPPED] = { '-', { DARK_GREY, BLACK } },
	[MARK_PASSED] = { '+', { WHITE, GREEN } },
	[MARK_KNOWN] = { 'k', { WHITE, BROWN } },
	[MARK_FAILED] = { 'X', { WHITE, RED } },
};

static struct area {
	char name[NAME_WIDTH];
	struct cpuset marked[MARK_COUNT];
} areas[AREA_LIMIT];
static unsigned int area_count;

/* The areas fill tiles, which stand side by side. */
struct tiling {
	unsigned int tiles, width;
	unsigned int cpus_in_cell, cell_width;
};

/* The last row, "others", collects the areas for which the table has no room. */
static struct area *area_of(const char *test_name)
{
	char name[NAME_WIDTH];
	size_t length = strcspn(test_name, ".") + 1;

	strlcpy(name, test_name, MIN(length, sizeof(name)));
	for (unsigned int i = area_count; i--;)
		if (!strcmp(areas[i].name, name))
			return &areas[i];
	if (area_count == AREA_LIMIT)
		return &areas[AREA_LIMIT - 1];
	strlcpy(areas[area_count].name, area_count < AREA_LIMIT - 1 ? name : "others",
		sizeof(name));
	return &areas[area_count++];
}

static bool merge(struct cpuset *into, const struct cpuset *cpus)
{
	uint64_t added = 0;

	for (unsigned int i = 0; cpus && i < ARRAY_SIZE(into->word); i++) {
		added |= cpus->word[i] & ~into->word[i];
		into->word[i] |= cpus->word[i];
	}
	return added;
}

bool screen_grid_add(const struct test_result *result)
{
	/* An area gets its row only once something has run in it, since rows are scarce. */
	if (result->result == RESULT_SKIP)
		return false;

	struct cpuset *marked = area_of(result->test->name)->marked;
	bool changed = merge(&marked[MARK_PASSED], result->ran_on);

	if (result->result == RESULT_PASS)
		return changed;

	bool names_cpus = result->failed_on && cpuset_count(result->failed_on);

	changed |= merge(&marked[result->result == RESULT_KNOWN ? MARK_KNOWN : MARK_FAILED],
			 names_cpus ? result->failed_on : &cpus_tested);
	return changed;
}

static unsigned int tiles_that_fit(unsigned int columns, unsigned int cells)
{
	return MAX((columns - MARGIN) / (NAME_WIDTH + cells + TILE_GAP), 1);
}

static unsigned int rows_needed(unsigned int columns, unsigned int most)
{
	unsigned int cpus = cpuset_count(&cpus_tested);
	unsigned int roomy =
		DIVIDE_UP(area_count, tiles_that_fit(columns, MAX(2 * cpus, LEAST_CELLS)));
	unsigned int tight = DIVIDE_UP(area_count, tiles_that_fit(columns, LEAST_CELLS));

	return area_count ? HEADING_ROWS + MAX(MIN(roomy, most - HEADING_ROWS), tight) : 0;
}

static struct tiling tile(unsigned int columns, unsigned int rows)
{
	unsigned int cpus = MAX(cpuset_count(&cpus_tested), 1);
	struct tiling tiling = { .tiles = DIVIDE_UP(area_count, rows - HEADING_ROWS) };

	tiling.width = (columns - MARGIN) / tiling.tiles;

	unsigned int room = tiling.width - NAME_WIDTH - TILE_GAP;

	tiling.cpus_in_cell = DIVIDE_UP(cpus, room);
	tiling.cell_width = MIN(room / DIVIDE_UP(cpus, tiling.cpus_in_cell), WIDEST_CELL);
	return tiling;
}

/* Each cell that has room for it is headed by the number of its first CPU. */
static void draw_heading(unsigned int left, unsigned int row, const struct tiling *tiling)
{
	char text[DISPLAY_COLUMN_LIMIT] = "";
	unsigned int seen = 0, room = tiling->width - NAME_WIDTH;

	for_each_cpu(cpu, &cpus_tested) {
		size_t used = strlen(text);
		size_t at =
			seen / tiling->cpus_in_cell * tiling->cell_width + tiling->cell_width / 3;
		char number[12];

		if (seen++ % tiling->cpus_in_cell || (used && at <= used) ||
		    at + snprintf(number, sizeof(number), "%u", cpu) >= room)
			continue;
		memset(text + used, ' ', at - used);
		strlcpy(text + at, number, sizeof(text) - at);
	}
	screen_text(left, row, NAME_WIDTH, "      CPU", INK(DARK_GREY, BLACK));
	screen_text(left + NAME_WIDTH, row, room, text, INK(DARK_GREY, BLACK));
}

static void draw_area(unsigned int left, unsigned int row, const struct tiling *tiling,
		      const struct area *area)
{
	unsigned int column = left + NAME_WIDTH, cpu = cpuset_next(&cpus_tested, 0);

	screen_text(left, row, NAME_WIDTH, area->name, INK(GREY, BLACK));
	while (cpu < CPU_LIMIT) {
		enum mark worst = MARK_SKIPPED;

		for (unsigned int i = 0; i < tiling->cpus_in_cell && cpu < CPU_LIMIT; i++) {
			for (enum mark mark = worst; mark < MARK_COUNT; mark++)
				worst = cpuset_has(&area->marked[mark], cpu) ? mark : worst;
			cpu = cpuset_next(&cpus_tested, cpu + 1);
		}
		for (unsigned int x = 0; x < tiling->cell_width; x++)
			display_put(column++, row,
				    x == tiling->cell_width / 3 ? marks[worst].glyph : ' ',
				    marks[worst].ink);
	}
	screen_text(column, row, left + tiling->width - column, "", INK(GREY, BLACK));
}

void screen_grid_write(struct pen *pen, unsigned int most)
{
	unsigned int columns = pen->band.columns, rows = rows_needed(columns, most), row;

	for (unsigned int line = 0; line < rows; line++) {
		struct tiling tiling = tile(columns, rows);
		unsigned int left = MARGIN;

		if (!pen_take_row(pen, &row))
			continue;
		screen_text(0, row, MARGIN, "", INK(GREY, BLACK));
		for (unsigned int n = 0; n < tiling.tiles; n++, left += tiling.width) {
			unsigned int area = n * (rows - HEADING_ROWS) + line - HEADING_ROWS;

			if (line < HEADING_ROWS)
				draw_heading(left, row, &tiling);
			else if (area < area_count)
				draw_area(left, row, &tiling, &areas[area]);
			else
				break;
		}
		screen_text(left, row, columns - left, "", INK(GREY, BLACK));
	}
}
