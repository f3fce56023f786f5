/* What a line of a kernel log, or of the vGPU manager's journal, says about the GPU. */
#pragma once

#include <regex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KLOG_PATH_ENV "GPUVET_KMSG" /* a FIFO to follow in place of /dev/kmsg */
#define KLOG_PATTERNS 64
#define XID_LIMIT 256
#define XID_KILLED 45 /* what the driver logs when a busy process is killed */

enum klog_class {
	KLOG_NONE,
	KLOG_NOTE,
	KLOG_FAIL,
	KLOG_RESET, /* fails, and the GPU needs a reset */
};

struct klog_entry {
	enum klog_class class;
	unsigned int xid; /* or 0 */
	unsigned int pid; /* or 0 */
	char label[24];	  /* ends the signature */
	const char *meaning;
};

/* The user's own POSIX extended expressions. One to ignore wins over any other rule. */
struct klog_patterns {
	size_t count;
	struct {
		regex_t regex;
		bool ignore;
	} list[KLOG_PATTERNS];
};

struct xid_set {
	uint64_t bits[XID_LIMIT / 64];
};

int klog_patterns_add(struct klog_patterns *patterns, const char *regex, bool ignore);
void klog_patterns_clear(struct klog_patterns *patterns);

struct klog_entry klog_classify(const char *line, const struct klog_patterns *patterns);
/* Makes an Xid in @expected a note, unless it is of the reset class. */
void klog_excuse(struct klog_entry *entry, const struct xid_set *expected);
const char *klog_class_name(enum klog_class class);

enum klog_class xid_class(unsigned int xid);
/* Whether this Xid is a timeout, logged well after the call that hung. */
bool xid_comes_late(unsigned int xid);
void xid_set_add(struct xid_set *set, unsigned int xid);

/* Follows /dev/kmsg. */
struct klog_reader {
	int fd;
	uint64_t next_sequence;
	size_t start, end;
	char buffer[8192];
};

/* Returns 0 or a negative errno. Without @backlog, it starts at the end of the log. */
int klog_open(struct klog_reader *reader, bool backlog);
/* The next message, or NULL if there is none yet. Adds overwritten messages to @lost. */
const char *klog_read(struct klog_reader *reader, uint64_t *lost);
