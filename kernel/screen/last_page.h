/* The screen after the run: the verdict, what is wrong, and what the machine is still fit for. */
#pragma once

#include "kernel/runner/verdict.h"
#include "kernel/screen/text.h"

/* `saved_as` is the report's file, or NULL. The functions below do nothing before this one. */
void screen_last_page_show(struct display_size screen, enum verdict verdict, const char *cause,
			   const char *saved_as);
/* Scrolls for a key of lib/key.h, and hides or shows the QR code for 'c'. */
void screen_last_page_key(int key);
/* Fills the bottom row. */
void screen_last_page_prompt(const char *text);
