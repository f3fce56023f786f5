/*
 * Call scripts: what a program asks of the driver, one call a line. docs/scripts.md has the format.
 *
 * This header is the text and its parsed form. order.h says whether the calls make a legal
 * program, and contents.h what that program leaves in memory. Nothing in this folder does I/O.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/util.h"

#define SCRIPT_SUFFIX ".calls"
#define SCRIPT_BYTES_MAX (32 * MIB)
#define SCRIPT_CALLS_MAX 500000
#define SCRIPT_LINE_MAX 512 /* a call as printed, with its newline and a NUL */

#define SCRIPT_THREADS 8
#define SCRIPT_STREAMS 128
#define SCRIPT_EVENTS 1024
#define SCRIPT_BUFFERS 256
#define SCRIPT_GRAPHS 64
#define SCRIPT_WORDS 16
#define SCRIPT_BUFFER_MAX GIB
#define SCRIPT_MEMORY_MAX (4 * GIB) /* in all buffers at one time */

/* Objects are numbered from 1, as s1 or b1. Three streams always exist. */
#define SCRIPT_DEFAULT_STREAM 0
#define SCRIPT_OTHER_CONTEXT (SCRIPT_STREAMS + 1) /* a non-blocking stream in a second context */
#define SCRIPT_PER_THREAD_STREAM (SCRIPT_STREAMS + 2)

enum script_verb {
	VERB_STREAM,
	VERB_DESTROY_STREAM,
	VERB_EVENT,
	VERB_DESTROY_EVENT,
	VERB_RECORD,
	VERB_WAIT_EVENT,
	VERB_ELAPSED,
	VERB_ALLOC,
	VERB_FREE,
	VERB_ALLOC_ASYNC,
	VERB_FREE_ASYNC,
	VERB_REMAP,
	VERB_REGISTER,
	VERB_UNREGISTER,
	VERB_MEM_INFO,
	VERB_STORE,
	VERB_CHECK,
	VERB_LAUNCH,
	VERB_COPY,
	VERB_COPY_NOW,
	VERB_FILL,
	VERB_FILL_NOW,
	VERB_WRITE_VALUE,
	VERB_CALLBACK,
	VERB_SIGNAL,
	VERB_WAIT_WORD,
	VERB_POLL_WORD,
	VERB_HOLD,
	VERB_RELEASE,
	VERB_CAPTURE,
	VERB_END_CAPTURE,
	VERB_LAUNCH_GRAPH,
	VERB_DESTROY_GRAPH,
	VERB_SYNC,
	VERB_POLL,
	VERB_QUERY,
	VERB_SYNC_EVENT,
	VERB_POLL_EVENT,
	VERB_QUERY_EVENT,
	VERB_SYNC_CONTEXT,
	VERB_IDLE,
	VERB_LOAD_MODULE,
	VERB_RESET,
	VERB_NEW_CONTEXT,
	SCRIPT_VERBS,
};

/* The kinds before KIND_PINNED are the device's, and the host never touches them. */
enum script_memory {
	KIND_DEVICE,
	KIND_MANAGED,
	KIND_VIRTUAL,
	KIND_PINNED,
	KIND_REGISTERED,
	KIND_PAGEABLE,
	KIND_POOL, /* the device's too; only `alloc-async` makes it */
};

enum script_priority {
	PRIORITY_NORMAL,
	PRIORITY_LOW,
	PRIORITY_HIGH,
};

/* The stand-in kernels, which all compute SCRIPT_MIX(). */
enum script_kernel {
	KERNEL_PLAIN,
	KERNEL_SHARED,
	KERNEL_LOCAL,
	SCRIPT_KERNELS,
};

enum script_api {
	API_PLAIN,
	API_EX,
	API_COOPERATIVE,
};

enum script_waits {
	WAITS_AUTO,
	WAITS_SPIN,
	WAITS_YIELD,
	WAITS_BLOCKING,
};

struct script_place {
	uint32_t buffer; /* 0 for none */
	uint32_t offset;
};

/* Make one with script_call_new(). The members that its verb does not take keep their defaults. */
struct script_call {
	uint32_t verb;
	uint32_t line; /* in the text that it was parsed from, else 0 */
	uint32_t thread;
	uint32_t overlap; /* the script goes on while this thread is still in the call */
	uint32_t stream, event, end_event, word, graph;
	struct script_place to, from; /* a call about one buffer has it in @to */
	uint32_t bytes, rows, to_pitch, from_pitch, width, zero;
	uint32_t memory; /* enum script_memory */
	uint32_t non_blocking, priority;
	uint32_t blocking, untimed;
	uint32_t kernel, api, grid[3], block[3], shared, cluster;
	uint32_t unified, older, wait;
	uint32_t waits;
	uint32_t us, times;
};

/* Zeroed, it is empty. */
struct script {
	struct script_call *calls;
	size_t count, room;
};

struct script_error {
	uint32_t line; /* 0 if it is about the whole script */
	char cause[200];
};

/* The features of PAYLOAD_FEATURES that calls can need, a bit for each. */
enum script_feature {
	NEEDS_STREAMS = 1 << 0,
	NEEDS_EVENTS = 1 << 1,
	NEEDS_CALLBACKS = 1 << 2,
	NEEDS_GRAPHS = 1 << 3,
	NEEDS_MEMOPS = 1 << 4,
	NEEDS_MAPPED = 1 << 5,
	NEEDS_PRIORITIES = 1 << 6,
	NEEDS_2D = 1 << 7,
	NEEDS_UNIFIED = 1 << 8,
	NEEDS_MANAGED = 1 << 9,
	NEEDS_VIRTUAL = 1 << 10,
	NEEDS_POOLS = 1 << 11,
	NEEDS_EX = 1 << 12,
	NEEDS_COOPERATIVE = 1 << 13,
	NEEDS_CLUSTERS = 1 << 14,
	NEEDS_SHARED = 1 << 15,
	NEEDS_TIMING = 1 << 16,
	NEEDS_CONTEXTS = 1 << 17,
};

#define SCRIPT_FEATURES 18

extern const char *const script_feature_names[SCRIPT_FEATURES];
extern const char *const script_kernel_names[SCRIPT_KERNELS];

static inline bool script_ends_section(enum script_verb verb)
{
	return verb == VERB_RESET || verb == VERB_NEW_CONTEXT;
}

static inline bool script_is_created_stream(uint32_t stream)
{
	return stream && stream <= SCRIPT_STREAMS;
}

/* script.c */
/* Returns 0, -E2BIG past SCRIPT_CALLS_MAX, or -ENOMEM. */
int script_append(struct script *script, const struct script_call *call);
void script_free(struct script *script);

/* verbs.c */
struct script_call script_call_new(enum script_verb verb);
const char *script_verb_word(enum script_verb verb);
/* Whether each member is within its range, as it is in a parsed call. If not, fills in @error. */
bool script_call_is_valid(const struct script_call *call, struct script_error *error);
/* The features that it needs. */
uint32_t script_call_needs(const struct script_call *call);

/* parse.c */
/*
 * Reads @length bytes, which may be any at all, into the empty @script. On failure @script is empty
 * again. This checks each line alone; script_is_legal() checks them together.
 */
bool script_parse(struct script *script, const char *text, size_t length,
		  struct script_error *error);

/* print.c */
/* Writes the call's line, with a newline. Returns its length. */
size_t script_call_print(const struct script_call *call, char line[SCRIPT_LINE_MAX]);
/* The whole text, to be given to free(); or NULL for lack of memory. */
char *script_print(const struct script *script);

/* mend.c */
/* Whether it is legal CUDA, with no race and no deadlock. If not, fills in @error. */
bool script_is_legal(const struct script *script, struct script_error *error);
/*
 * Makes any script legal, by removing each call that those kept before it do not allow. A legal one
 * is left as it is. Returns how many calls went, or -ENOMEM.
 */
long script_mend(struct script *script);
