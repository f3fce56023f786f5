/* Small file chores. Those that return int give 0 or a negative errno. */
#pragma once

#include <stddef.h>

/* Reads the start of a file, less a final newline, and returns @out: "" if it cannot. */
char *read_text(const char *path, char *out, size_t size);
int write_all(int fd, const void *bytes, size_t length);
/* Stays on one file system, and follows no link. */
void remove_tree(const char *path);
/* The agent's own executable, or NULL. */
const char *map_self(size_t *length);
/* Closes @fd if it is open, and sets it to -1. */
void close_fd(int *fd);
