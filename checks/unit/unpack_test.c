#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/random.h"
#include "lib/unpack.h"

#define SIZE (300 * KIB)
#define ROOM (4 * KIB)

static uint8_t plain[SIZE], buffer[SIZE + ROOM];

static void pack_with_lz4(void)
{
	FILE *file = tmpfile(), *packed;
	char command[64];

	assert_int_equal(fwrite(plain, 1, SIZE, file), SIZE);
	rewind(file);
	snprintf(command, sizeof(command), "lz4 -q -l -9 </dev/fd/%d", fileno(file));
	packed = popen(command, "r");
	assert_in_range(fread(buffer, 1, sizeof(buffer), packed), 9, sizeof(buffer) - 1);
	assert_int_equal(pclose(packed), 0);
	fclose(file);
}

/* Zeros and then noise is the worst case: the output is far ahead while most input remains. */
static void undoes_lz4(void **state)
{
	static const uint64_t alphabets[] = { 1, 4, 256 };
	struct random random = { 1 };

	(void)state;
	for (size_t kind = 0; kind < ARRAY_SIZE(alphabets); kind++) {
		for (size_t n = SIZE / 8; n < SIZE; n++)
			plain[n] = (uint8_t)random_below(&random, alphabets[kind]);
		pack_with_lz4();
		unpack_in_place(buffer, buffer + sizeof(buffer));
		assert_memory_equal(buffer, plain, SIZE);
	}
}

static void leaves_plain_data_alone(void **state)
{
	uint8_t data[] = "not packed";

	(void)state;
	unpack_in_place(data, data + sizeof(data));
	assert_string_equal((char *)data, "not packed");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(undoes_lz4),
		cmocka_unit_test(leaves_plain_data_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
