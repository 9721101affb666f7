#include "drivers/model/x86_64/workload_code.h"

#include <string.h>

#define SHORT_JUMP	0xeb
#define SHORT_JUMP_SIZE 2

/* Every workload closes its loop with DEC R15 and JNZ. */
uint64_t model_closing_branch(const struct workload *work)
{
	static const uint8_t decrement[] = { 0x49, 0xff, 0xcf };
	const char *at = work->plain;

	while (at < work->end && memcmp(at, decrement, sizeof(decrement)) != 0)
		at++;
	return (uintptr_t)at + sizeof(decrement);
}

uint64_t model_short_jump_target(uint64_t address)
{
	const uint8_t *code = (const uint8_t *)address;

	return code[0] == SHORT_JUMP ? address + SHORT_JUMP_SIZE + (int8_t)code[1] : 0;
}
