/* What entry.S tells loader_main() of the way in, where multiboot would give its magic number. */
#pragma once

#define PROTOCOL_PVH	  1
#define PROTOCOL_LINUX	  2
#define PROTOCOL_LINUX_64 3 /* on the loader's page tables, at any address */
