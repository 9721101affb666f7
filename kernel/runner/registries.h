/* Finds mistakes in the registered options, drivers and models. suite.c checks the tests. */
#pragma once

/* Returns NULL, or what is wrong and with which entry. */
const char *registries_check(void);
