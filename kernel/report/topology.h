/* This machine's topology. It is known from the report's header on. */
#pragma once

#include "lib/topology.h"

extern struct topology topology;
