/* A case's folder: its bounded logs, and the timeline that has them all in order. */
#pragma once

#include <stdio.h>

#include "host-runner/base/text.h"
#include "host-runner/journal/result.h"

/* A file that is made when it is first written to, and stops growing at a limit. */
struct logfile {
	char *path;
	FILE *file;
	uint64_t room;
	GString *tail;
	GError **error; /* gets the first failure to write */
};

void logfile_init(struct logfile *log, const char *folder, const char *name, GError **error);
/* @text is clean. */
void logfile_write(struct logfile *log, const char *text);
void logfile_line(struct logfile *log, const char *text);
void logfile_close(struct logfile *log);

enum case_log {
	LOG_TIMELINE,
	LOG_OUTPUT,
	LOG_EVIDENCE,
	LOG_KERNEL,
	LOG_HOST,
	LOG_CONSOLE,
	LOG_QEMU,
	CASE_LOGS
};

struct casebook {
	char *folder;
	uint64_t opened_at;
	bool echo; /* show the output as it comes */
	struct lines output;
	uint64_t output_events;
	struct logfile logs[CASE_LOGS];
};

void casebook_open(struct casebook *book, const char *results, uint32_t id, GError **error);
void casebook_output(struct casebook *book, const char *bytes, size_t length);
/* Puts clean @text on the timeline, and in the log of @source if that has one. */
void casebook_event(struct casebook *book, const char *source, const char *text);
void casebook_flush(struct casebook *book);
/* Copies the ends of the logs into @result, so that the journal alone can show a failure. */
void casebook_excerpt(struct casebook *book, struct result *result);
void casebook_close(struct casebook *book);
