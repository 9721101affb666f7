/* This machine's topology. It is known from the report's header on. */
#pragma once

#include "lib/topology.h"

extern struct topology topology;

/* The largest piece of a NUMA domain that can still be allocated. */
uint64_t domain_room(uint32_t domain);
