#include "host-runner/schedule/casebook.h"

#include <errno.h>
#include <string.h>

#include "host-runner/base/task.h"
#include "host-runner/report/terminal.h"

#define LOG_MAX (5 * MIB) /* above all that an honest agent's output can be cleaned into */
#define OUTPUT_EVENTS 200 /* so that a flood cannot crowd the rest off the timeline */
#define TAIL_BYTES (8 * KIB)

static const struct {
	const char *source, *file;
} case_logs[CASE_LOGS] = {
	[LOG_TIMELINE] = { "", "timeline.log" },    [LOG_OUTPUT] = { "", "output.log" },
	[LOG_EVIDENCE] = { "", "evidence.txt" },    [LOG_KERNEL] = { "kernel", "kernel.log" },
	[LOG_HOST] = { "host", "host-kernel.log" }, [LOG_CONSOLE] = { "console", "console.log" },
	[LOG_QEMU] = { "qemu", "qemu.log" },
};

void logfile_init(struct logfile *log, const char *folder, const char *name, GError **error)
{
	*log = (struct logfile){ g_build_filename(folder, name, NULL), NULL, LOG_MAX,
				 g_string_new(NULL), error };
}

static void check(struct logfile *log, bool ok)
{
	if (!ok && !*log->error)
		g_set_error(log->error, GPUVET_ERROR, 0, "cannot write %s: %s", log->path,
			    g_strerror(errno));
}

static void keep_tail(GString *tail, const char *text)
{
	g_string_append(tail, text);
	if (tail->len > 2 * TAIL_BYTES)
		g_string_erase(tail, 0,
			       g_utf8_find_next_char(tail->str + tail->len - TAIL_BYTES, NULL) -
				       tail->str);
}

void logfile_write(struct logfile *log, const char *text)
{
	size_t length = strlen(text);

	keep_tail(log->tail, text);
	if (!log->room)
		return;
	if (!log->file) {
		g_autofree char *folder = g_path_get_dirname(log->path);

		g_mkdir_with_parents(folder, 0777);
		log->file = fopen(log->path, "ae");
	}
	check(log, log->file && fputs(length < log->room ? text : "\n[gpuvet left out the rest]\n",
				      log->file) >= 0);
	log->room -= min_u64(length, log->room);
}

void logfile_line(struct logfile *log, const char *text)
{
	g_autofree char *line = g_strconcat(text, "\n", NULL);

	logfile_write(log, line);
}

void logfile_close(struct logfile *log)
{
	check(log, !log->file || !fclose(log->file));
	g_free(log->path);
	g_string_free(log->tail, true);
}

static void take_output(void *context, char *line, size_t length)
{
	g_autofree char *text = text_clean(line, (gssize)length);
	struct casebook *book = context;

	if (book->echo && book->logs[LOG_OUTPUT].room)
		terminal_line("%s", text);
	logfile_line(&book->logs[LOG_OUTPUT], text);
	if (!g_str_has_prefix(text, "METRIC ") && book->output_events++ < OUTPUT_EVENTS)
		casebook_event(book, "output", text);
}

void casebook_open(struct casebook *book, const char *results, uint32_t id, GError **error)
{
	book->folder = g_strdup_printf("%s/cases/%u", results, id);
	book->opened_at = task_now();
	book->output.take = take_output;
	book->output.context = book;
	for (size_t i = 0; i < CASE_LOGS; i++)
		logfile_init(&book->logs[i], book->folder, case_logs[i].file, error);
}

void casebook_output(struct casebook *book, const char *bytes, size_t length)
{
	lines_feed(&book->output, bytes, length);
}

void casebook_event(struct casebook *book, const char *source, const char *text)
{
	g_autofree char *line = g_strdup_printf(
		"%9.3f %-8s %s\n", (double)(task_now() - book->opened_at) / 1000, source, text);

	logfile_write(&book->logs[LOG_TIMELINE], line);
	for (size_t i = 0; i < CASE_LOGS; i++)
		if (*source && !strcmp(source, case_logs[i].source))
			logfile_line(&book->logs[i], text);
}

void casebook_flush(struct casebook *book)
{
	for (size_t i = 0; i < CASE_LOGS; i++)
		check(&book->logs[i], !book->logs[i].file || !fflush(book->logs[i].file));
}

static void excerpt(char **out, const struct logfile *log, unsigned int lines)
{
	g_free(*out);
	*out = log->tail->len ? g_strdup(text_tail(log->tail->str, lines)) : NULL;
}

void casebook_excerpt(struct casebook *book, struct result *result)
{
	lines_finish(&book->output);
	excerpt(&result->timeline, &book->logs[LOG_TIMELINE], 50);
	excerpt(&result->evidence, &book->logs[LOG_EVIDENCE], 80);
	excerpt(&result->output, &book->logs[LOG_OUTPUT], 20);
}

void casebook_close(struct casebook *book)
{
	lines_finish(&book->output);
	for (size_t i = 0; i < CASE_LOGS; i++)
		logfile_close(&book->logs[i]);
	g_free(book->folder);
}
