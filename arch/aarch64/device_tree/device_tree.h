#include "lib/fdt/device_tree.h"
