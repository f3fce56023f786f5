/* A case's output: its head is sent live, and only the tail of the rest is kept. */
#pragma once

#include <stddef.h>

void output_reset(void);
void output_add(const char *bytes, size_t length);
/* Sends the tail, with a line that says how much was left out. */
void output_flush(void);
