/* Memory for the GPU. It starts as poison, and its guard zones are checked as it is freed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define POISON 0xffdeadffU /* as a float, a NaN */

enum memory {
	MEMORY_DEVICE,
	MEMORY_PINNED,
	MEMORY_REGISTERED,
	MEMORY_PAGEABLE, /* kernels cannot reach it */
	MEMORY_MANAGED,
};

const char *memory_name(enum memory memory);

struct buffer {
	const char *name;
	void *device; /* for kernels */
	void *host;   /* a pageable copy of device memory; any other kind itself */
	size_t bytes; /* a multiple of 4 */
	enum memory memory;
};

/* These last until buffer_free() or the end of the context. @name must last as long. */
struct buffer *buffer_create(const char *name, size_t bytes, enum memory memory);
struct buffer *buffer_on_device(const char *name, size_t bytes);
struct buffer *buffer_mapped(const char *name, size_t bytes);
void buffer_free(struct buffer *buffer);

struct buffer buffer_slice(const struct buffer *buffer, size_t offset, size_t bytes);
/* Device memory that the payload got by itself, with @host's host side and size. */
struct buffer buffer_view(const char *name, uint64_t address, const struct buffer *host);

/* These make a synchronous copy on the default stream, or no driver call for host memory. */
void buffer_upload(const struct buffer *buffer);
void buffer_download(const struct buffer *buffer);
void buffer_poison(const struct buffer *buffer);
