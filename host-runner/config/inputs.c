#include "host-runner/config/inputs.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#define COPIES "inputs"

struct inputs {
	GHashTable *read;   /* path -> struct input */
	GHashTable *copies; /* key -> the path of its copy */
	GHashTable *cache;
	GPtrArray *kept; /* data, then its destructor */
};

static void input_free(void *data)
{
	struct input *input = data;

	g_free(input->path);
	g_free(input->source);
	g_bytes_unref(input->bytes);
	g_free(input);
}

struct inputs *inputs_new(void)
{
	struct inputs *inputs = g_new(struct inputs, 1);

	inputs->read = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, input_free);
	inputs->copies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	inputs->cache = g_hash_table_new(g_str_hash, g_str_equal);
	inputs->kept = g_ptr_array_new();
	return inputs;
}

void inputs_free(struct inputs *inputs)
{
	for (guint i = 0; i < inputs->kept->len; i += 2)
		((GDestroyNotify)inputs->kept->pdata[i + 1])(inputs->kept->pdata[i]);
	g_ptr_array_unref(inputs->kept);
	g_hash_table_unref(inputs->read);
	g_hash_table_unref(inputs->copies);
	g_hash_table_unref(inputs->cache);
	g_free(inputs);
}

void *inputs_keep(struct inputs *inputs, void *data, GDestroyNotify destroy)
{
	g_ptr_array_add(inputs->kept, data);
	g_ptr_array_add(inputs->kept, (void *)destroy);
	return data;
}

GPtrArray *inputs_array(struct inputs *inputs)
{
	return inputs_keep(inputs, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
}

GHashTable *inputs_cache(struct inputs *inputs)
{
	return inputs->cache;
}

/* gpuvet's own files are named from the root of its tree, which may be elsewhere next time. */
static const char *key_of(const char *path)
{
	size_t length = strlen(install_root());

	return g_str_has_prefix(path, install_root()) && path[length] == '/' ? path + length + 1
									     : path;
}

void inputs_use_copies(struct inputs *inputs, const char *folder, const cJSON *index)
{
	g_autofree char *copies = g_build_filename(folder, COPIES, NULL);
	const cJSON *entry;

	cJSON_ArrayForEach(entry, index)
		if (cJSON_IsString(entry) && entry->string)
			g_hash_table_insert(inputs->copies, g_strdup(entry->string),
					    g_canonicalize_filename(
						    entry->valuestring,
						    inputs_text(inputs, g_canonicalize_filename(
										copies, NULL))));
}

static GBytes *read_bytes(const char *path, uint64_t limit, GError **error)
{
	g_autofree char *most = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);
	GStatBuf status;
	gsize length;
	char *bytes;

	if (g_stat(path, &status) || access(path, R_OK))
		g_set_error_literal(error, GPUVET_ERROR, 0, g_strerror(errno));
	else if (!S_ISREG(status.st_mode))
		g_set_error(error, GPUVET_ERROR, 0, "it is %s",
			    S_ISDIR(status.st_mode) ? "a folder" : "not a plain file");
	else if ((uint64_t)status.st_size > limit)
		g_set_error(error, GPUVET_ERROR, 0, "it is larger than the limit of %s", most);
	else if (g_file_get_contents(path, &bytes, &length, error))
		return g_bytes_new_take(bytes, length);
	return NULL;
}

const struct input *inputs_read(struct inputs *inputs, const char *path, uint64_t limit,
				GError **error)
{
	const char *copy = g_hash_table_lookup(inputs->copies, key_of(path));
	struct input *input = g_hash_table_lookup(inputs->read, path);
	GBytes *bytes;

	if (input)
		return input;
	bytes = read_bytes(copy ?: path, limit, error);
	if (!bytes) {
		if (copy)
			g_prefix_error(error, "its copy %s: ", copy);
		return NULL;
	}
	input = g_new(struct input, 1);
	*input = (struct input){ g_strdup(path), g_strdup(copy ?: path),
				 hash_bytes(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)),
				 bytes };
	g_hash_table_insert(inputs->read, input->path, input);
	if (copy && !g_str_has_suffix(copy, input->hash.text)) {
		g_set_error(error, GPUVET_ERROR, 0, "its copy %s has been changed", copy);
		return NULL;
	}
	return input;
}

bool inputs_exists(struct inputs *inputs, const char *path)
{
	return g_hash_table_contains(inputs->copies, key_of(path)) ||
	       g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *inputs_list(struct inputs *inputs, const char *folder)
{
	g_autofree char *prefix = g_strconcat(key_of(folder), "/", NULL);
	g_autoptr(GList) keys = g_hash_table_get_keys(inputs->copies);
	g_autoptr(GDir) dir = keys ? NULL : g_dir_open(folder, 0, NULL);
	GPtrArray *names = inputs_array(inputs);
	const char *name;

	for (GList *key = keys; key; key = key->next)
		if (g_str_has_prefix(key->data, prefix))
			g_ptr_array_add(names, (char *)key->data + strlen(prefix));
	while (dir && (name = g_dir_read_name(dir)))
		g_ptr_array_add(names, inputs_text(inputs, g_strdup(name)));
	g_ptr_array_sort(names, by_name);
	return names;
}

cJSON *inputs_save(struct inputs *inputs, const char *folder, GError **error)
{
	g_autofree char *copies = g_build_filename(folder, COPIES, NULL);
	g_autoptr(GList) all = g_hash_table_get_values(inputs->read);
	g_autoptr(cJSON) index = cJSON_CreateObject();

	/* Of two runs that are given one empty folder, only one gets past this. */
	if (g_mkdir(copies, 0777)) {
		g_set_error(error, GPUVET_ERROR, 0, "cannot make %s: %s", copies,
			    g_strerror(errno));
		return NULL;
	}
	for (GList *item = all; item; item = item->next) {
		const struct input *input = item->data;
		g_autofree char *copy = g_build_filename(copies, input->hash.text, NULL);

		if (!g_file_set_contents_full(copy, g_bytes_get_data(input->bytes, NULL) ?: "",
					      (gssize)g_bytes_get_size(input->bytes),
					      G_FILE_SET_CONTENTS_DURABLE, 0777, error))
			return NULL;
		json_add_text(index, key_of(input->path), input->hash.text);
	}
	return g_steal_pointer(&index);
}
