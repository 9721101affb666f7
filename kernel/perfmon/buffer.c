#include "kernel/perfmon/buffer.h"

#include "lib/memory.h"

void sample_buffer_alloc(struct sample_buffer *buffer, unsigned int cpu, size_t size)
{
	*buffer = (struct sample_buffer){
		.memory = memory_alloc(size, sizeof(uint64_t), machine.cpu[cpu].domain),
		.size = size,
	};
}

bool sample_buffer_format(struct sample_buffer *buffer, unsigned int entries,
			  unsigned int recorded_registers)
{
	size_t entry_size = sizeof(struct sample_entry) + recorded_registers * sizeof(uint64_t);

	if (!entries || entries > buffer->size / entry_size)
		return false;
	buffer->entry_size = entry_size;
	buffer->capacity = entries;
	buffer->dropped = 0;
	atomic_store(&buffer->count, 0);
	return true;
}
