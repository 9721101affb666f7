/* Lists that the linker gathers, so that a new entry needs no central table. */
#pragma once

#define REGISTRY_JOIN_(a, b) a##b
#define REGISTRY_JOIN(a, b)  REGISTRY_JOIN_(a, b)

/* Weak, since a list may be empty on one architecture. */
#define DECLARE_REGISTRY(list, type)                                                             \
	typedef const type list##_entry;                                                         \
	extern list##_entry *const __start_##list[] __attribute__((weak, visibility("hidden"))); \
	extern list##_entry *const __stop_##list[] __attribute__((weak, visibility("hidden")))

/* The section holds pointers, since the compiler may put padding between larger objects. */
#define REGISTER(list, pointer)                                                         \
	__attribute__((used, section(#list))) static list##_entry *const REGISTRY_JOIN( \
		list##_registered_, __COUNTER__) = (pointer)

#define registered_count(list) ((unsigned int)(__stop_##list - __start_##list))

/* Declares `entry`. The order is the linker's; sort where it matters. */
#define for_each_registered(entry, list)                                   \
	for (list##_entry *const *entry##_at = __start_##list, *entry = 0; \
	     entry##_at != __stop_##list && ((entry) = *entry##_at); entry##_at++)
