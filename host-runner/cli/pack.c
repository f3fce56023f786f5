/* A one-file reproducer: the agent, followed by all that a host would have sent it. */
#include <string.h>
#include <sys/stat.h>

#include "host-runner/cli/commands.h"
#include "host-runner/plan/job.h"
#include "host-runner/report/terminal.h"
#include "host-runner/target/target.h"
#include "protocol/job.h"

struct pack {
	struct framer framer;
	GString *bytes;
};

static void add_frame(struct pack *pack, enum frame_type type, const void *body, size_t length)
{
	struct frame_header header = framer_header(&pack->framer, type, body, length);

	g_string_append_len(pack->bytes, (const char *)&header, sizeof(header));
	g_string_append_len(pack->bytes, body, (gssize)length);
}

static void add_records(struct pack *pack, const GPtrArray *records)
{
	FOR_EACH(const char, record, records)
		add_frame(pack, FRAME_RECORD, record, strlen(record));
}

static void add_file(struct pack *pack, const struct input *file)
{
	gsize size;
	const char *bytes = g_bytes_get_data(file->bytes, &size);
	char offer[128];

	add_frame(pack, FRAME_RECORD, offer,
		  record_format(offer, sizeof(offer), "OFFER hash=%s size=%zu", file->hash.text,
				size));
	for (size_t at = 0; at < size; at += FRAME_MAX)
		add_frame(pack, FRAME_DATA, bytes + at, min_u64(FRAME_MAX, size - at));
}

bool pack_case(const struct plan *plan, const char *path, GError **error)
{
	const struct planned *planned = &g_array_index(plan->cases, struct planned, 0);
	g_autoptr(Job) job = job_compile(plan->request, planned, JOB_PACK, error);
	g_autoptr(GPtrArray) patterns = job_patterns(plan->request);
	const struct input *agent = job ? own_agent(error) : NULL;
	g_autofree char *faults = job_faults(plan->request, planned->arm);
	struct pack *pack = inputs_alloc(plan->request->inputs, struct pack);
	g_autoptr(GString) bytes = g_string_new(NULL);
	struct pack_trailer trailer = { .nonce = PACK_NONCE };

	if (!agent)
		return false;
	pack->bytes = g_string_append_len(bytes, g_bytes_get_data(agent->bytes, NULL),
					  (gssize)g_bytes_get_size(agent->bytes));
	framer_connect(&pack->framer, PACK_NONCE);
	add_records(pack, patterns);
	FOR_EACH(const struct input, file, job->files)
		add_file(pack, file);
	add_records(pack, job->records);
	trailer.frames_length = bytes->len - g_bytes_get_size(agent->bytes);
	g_string_append_len(bytes, (const char *)&trailer, sizeof(trailer));
	if (!g_file_set_contents_full(path, bytes->str, (gssize)bytes->len,
				      G_FILE_SET_CONTENTS_CONSISTENT, 0777, error))
		return false;
	terminal_line("wrote %s (%zu KiB): copy it into a guest, and run it with no arguments",
		      path, bytes->len / 1024);
	if (request_simulates(plan->request, planned_guest(planned)))
		terminal_line("it runs on softgpu, as the case did");
	if (faults)
		terminal_line("it injects %s, as the case did", faults);
	return true;
}
