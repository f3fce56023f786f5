/* Memory for the GPU. It starts as poison, and its guard zones are checked as it is freed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define POISON 0xffdeadffU /* as a float, a NaN */

struct buffer {
	const char *name;
	void *device; /* for kernels */
	void *host;   /* the same memory if @mapped, else a pageable copy */
	size_t bytes; /* a multiple of 4 */
	bool mapped;
};

/* Both last until buffer_free() or the end of the context. @name must last as long. */
struct buffer *buffer_on_device(const char *name, size_t bytes);
struct buffer *buffer_mapped(const char *name, size_t bytes);
void buffer_free(struct buffer *buffer);

struct buffer buffer_slice(const struct buffer *buffer, size_t offset, size_t bytes);

/* These make a synchronous copy on the default stream, or no driver call for mapped memory. */
void buffer_upload(const struct buffer *buffer);
void buffer_download(const struct buffer *buffer);
void buffer_poison(const struct buffer *buffer);
