#include "lib/random.h"

#include "lib/options.h"

uint64_t random_seed = 1;

OPTION(.name = "seed", .form = "N", .help = "Seed every random choice with N. Default: 1",
       .parse = option_number, .store = &random_seed);

uint64_t random_next(struct random *random)
{
	uint64_t mixed = random->state += 0x9e3779b97f4a7c15;

	mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
	mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
	return mixed ^ (mixed >> 31);
}

struct random random_stream(const char *purpose, uint64_t instance)
{
	struct random random = { random_seed };

	for (; *purpose; purpose++)
		random.state = random_next(&random) ^ (uint8_t)*purpose;
	random.state = random_next(&random) ^ instance;
	random.state = random_next(&random);
	return random;
}

uint64_t random_below(struct random *random, uint64_t limit)
{
	return (uint64_t)(((unsigned __int128)random_next(random) * limit) >> 64);
}

unsigned int random_bit(struct random *random, uint64_t mask)
{
	for (uint64_t skip = random_below(random, count_bits(mask)); skip; skip--)
		mask &= mask - 1;
	return lowest_bit(mask);
}
