#include "lib/cpuset.h"

#include <stdio.h>
#include <string.h>

#include "lib/options.h"

unsigned int cpuset_next(const struct cpuset *set, unsigned int cpu)
{
	for (; cpu < CPU_LIMIT; cpu = (cpu / 64 + 1) * 64) {
		uint64_t rest = set->word[cpu / 64] >> (cpu % 64);

		if (rest)
			return cpu + lowest_bit(rest);
	}
	return CPU_LIMIT;
}

unsigned int cpuset_count(const struct cpuset *set)
{
	unsigned int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(set->word); i++)
		count += count_bits(set->word[i]);
	return count;
}

const char *cpuset_parse(struct cpuset *set, const char *text)
{
	*set = (struct cpuset){ 0 };
	do {
		size_t length = strcspn(text, ","), dash = strcspn(text, "-,");
		size_t second = dash < length ? dash + 1 : 0;
		uint64_t first, last;

		if (!parse_number(text, dash, &first) ||
		    !parse_number(text + second, length - second, &last))
			return "expected a list such as 0-3,8";
		if (first > last)
			return "a range runs backwards";
		if (last >= CPU_LIMIT)
			return "CPU numbers end at 2047";
		for (; first <= last; first++)
			cpuset_add(set, first);
		text += length;
	} while (*text++);
	return NULL;
}

char *cpuset_format(const struct cpuset *set, char *text, size_t size)
{
	size_t length = 0;

	snprintf(text, size, "none");
	for (unsigned int first = cpuset_next(set, 0), last; first < CPU_LIMIT;
	     first = cpuset_next(set, last + 1)) {
		const char *comma = length ? "," : "";
		char range[24];

		for (last = first; cpuset_has(set, last + 1);)
			last++;
		snprintf(range, sizeof(range), first == last ? "%u" : "%u-%u", first, last);
		if (length + strlen(range) + sizeof(",,...") > size) {
			snprintf(text + length, size - length, "%s...", comma);
			break;
		}
		length += snprintf(text + length, size - length, "%s%s", comma, range);
	}
	return text;
}

char *cpuset_format_mask(uint64_t mask, char *text, size_t size)
{
	return cpuset_format(&(struct cpuset){ .word = { mask } }, text, size);
}
