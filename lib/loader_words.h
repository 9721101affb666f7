/* The words that loaders add to a command line, mostly for Linux. They are no options of ours. */
#pragma once

#include "lib/bits.h"

/* How much of the line's start is the kernel's own file name. */
size_t loader_words_name_length(const char *line);
/* Whether the word tells how the kernel and its files were loaded, such as initrd=. */
bool loader_word_is_about_loading(const char *word);
/* Whether it is one of Linux's parameters that firmware, boot scripts and VMMs are known to add. */
bool loader_word_is_for_linux(const char *word);
