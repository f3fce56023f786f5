/*
 * Every file that a run is made from: config files, payloads and programs. Each is read once, and
 * copied into the results folder, so that `resume` and `repro` get the same bytes again.
 * The set also owns the memory of all that is parsed from them.
 */
#pragma once

#include "host-runner/base/json.h"
#include "protocol/hash.h"

#define INPUT_MAX (2 * GIB)

struct input {
	char *path;
	char *source; /* where the bytes came from: @path, or its copy */
	struct hash hash;
	GBytes *bytes;
};

struct inputs;

struct inputs *inputs_new(void);
void inputs_free(struct inputs *inputs);

/* From now on, a path in @index is read from its copy in the results folder @folder. */
void inputs_use_copies(struct inputs *inputs, const char *folder, const cJSON *index);
/* @path is absolute. The message of an error does not name it. */
const struct input *inputs_read(struct inputs *inputs, const char *path, uint64_t limit,
				GError **error);
bool inputs_exists(struct inputs *inputs, const char *path);
/* The sorted names in a folder of gpuvet's own tree. */
GPtrArray *inputs_list(struct inputs *inputs, const char *folder);
/* Copies all that was read into @folder, and returns their index. */
cJSON *inputs_save(struct inputs *inputs, const char *folder, GError **error);

/* These last until inputs_free(). */
void *inputs_keep(struct inputs *inputs, void *data, GDestroyNotify destroy);
GPtrArray *inputs_array(struct inputs *inputs);
#define inputs_text(inputs, text) ((char *)inputs_keep(inputs, text, g_free))
#define inputs_alloc(inputs, type) ((type *)inputs_keep(inputs, g_new0(type, 1), g_free))
/* The scratch table of things parsed so far, by name. */
GHashTable *inputs_cache(struct inputs *inputs);
