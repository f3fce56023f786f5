/* What the files of the payload library share. No two of them call each other, even indirectly. */
#pragma once

#include <pthread.h>

#include "payloads/lib/payload.h"
#include "payloads/lib/recorder-writer.h"

#define EXIT_USAGE 2
#define CHOICES_TEXT 2048
#define GRAPH_KERNELS (RECORDER_OPS / 2)

struct stream {
	CUstream handle;
	struct recorder_stream *log;
	struct graph *capture;
	struct launch_marks marks;
	uint64_t launches;
	uint32_t index;
	uint32_t allowance_ms;
	uint32_t callbacks_queued;
	uint32_t callbacks_run;
	bool open;
};

/* options.c, params.c, describe.c */
struct options {
	bool marks;
	bool small;
	uint64_t seed;
	const char *lacks;
	uint64_t device;
	bool device_chosen, all_devices;
};

extern struct options options;

void params_parse(int argc, char **argv);
const struct param *param_find(const char *name);
bool list_contains(const char *list, const char *word);
/* The choices that have their bit in @chosen, with commas between. Returns @text. */
const char *join_choices(const struct param *param, uint64_t chosen, char text[CHOICES_TEXT]);
void print_help(void);
void print_description(void);

/* report.c */
PRINTF(1, 2) void report_record(const char *format, ...);
void report_failure_detail(const char *kind, const char *subject, const char *detail,
			   const char *message);
_Noreturn void payload_exit(void);

/* recorder.c */
extern struct recorder *recorder;

/* Maps the recorder in @fd, or with -1 a private one. Returns 0 or a negative errno. */
int recorder_map(int fd);
/* Notes that this thread is in @call, until call_end(). Fails if there are too many threads. */
bool recorder_enter(const char *call, enum recorder_call_kind kind, uint32_t stream,
		    const char *kernel);
const struct recorder_thread *recorder_last_call(void);

/* hints.c */
#define HINT_TEXT 256

void hint_write(const char *call, CUresult error, char text[HINT_TEXT]);

/* refused-size.c */
#define SIZE_TEXT 96

void refused_size_watch(struct driver *table);
/* Such as " for 4096 bytes of device memory", or "" if this thread's last call asked for none. */
void refused_size_write(char text[SIZE_TEXT]);

/* nvml-library.c */
#define NVML_WORDS 4
#define NVML_NOT_SUPPORTED 3
#define NVML_NO_PERMISSION 4
#define NVML_FUNCTION_NOT_FOUND 13

struct nvml_trouble {
	int result;
	const char *label, *meaning;
	bool is_fatal; /* the GPU is broken, whatever CUDA says */
};

typedef int nvml_query(const char *name, void *answer);

bool nvml_load(void);
/* Each call that we make takes only pointers and whole numbers, and most take three pointers at
 * most. */
int nvml_call_words(const char *name, const uintptr_t words[NVML_WORDS]);
int nvml_call(const char *name, const void *first, void *second, void *third);
/* NULL for success, and for an answer that says nothing about the GPU. */
const struct nvml_trouble *nvml_trouble(int result);
const char *nvml_licence_state(nvml_query *query);
bool nvml_mig_is_on(const void *handle);

/* nvml-cause.c */
#define CAUSE_TEXT 160

/* What NVML gives as the cause of @error, to end its message with; or "". @bus_id may be NULL. */
void nvml_cause_write(const char *bus_id, CUresult error, bool at_start_up, char text[CAUSE_TEXT]);

/* each-device.c */
/* Returns only in a child, for each GPU in turn. The child stores the count of GPUs there. */
int *fork_for_each_device(void);

/* device.c */
/* Has payload_open_device() store the count of GPUs in @count. */
void device_share_count(int *count);

/* call.c */
/* From now on, failures are about this GPU. @bus_id is NULL if it is on no PCI bus. */
void call_set_device(const char *bus_id);
/* While this is on, every call has the limit of a slow one: for work that is not recorded. */
void call_set_patient(bool patient);
/* As recorder_enter(), but a failure ends the run. @stream and @kernel may be NULL. */
void recorder_call(const char *call, enum recorder_call_kind kind, const struct stream *stream,
		   const struct kernel *kernel);

/* Runs a driver call that concerns a stream. */
#define STREAM_CALL(kind, stream, kernel, name, ...) \
	(recorder_call(#name, kind, stream, kernel), \
	 call_check(call_end(driver.name(__VA_ARGS__)), __LINE__))

/* The payload's kernels, as the linker has gathered them. */
extern const struct kernel *const __start_gpuvet_kernels[], *const __stop_gpuvet_kernels[];
#define FOR_EACH(entry)                                                  \
	for (const struct kernel *const *entry = __start_gpuvet_kernels; \
	     entry != __stop_gpuvet_kernels; entry++)

/* context.c */
void context_create(unsigned int flags);
void context_retain_primary(void);
void context_destroy(void);
/* After a fault, nothing in the context can be read or freed. */
void context_mark_lost(void);
bool context_is_lost(void);
enum recorder_call_kind context_wait_kind(void);
/* Has @release called as the context closes, latest first, unless disowned by then. */
void context_own(void (*release)(void *object), void *object);
void context_disown(const void *object);
/* Maps a page of the recorder to the GPU for the life of the context. */
CUresult context_map_page(void *page, CUdeviceptr *address);

/* marks.c */
void marks_open(void);
void marks_attach(struct stream *stream);

/* stream-log.c */
extern struct stream streams[RECORDER_STREAMS];

void streams_open(void);
uint64_t op_submit(struct stream *stream);
void op_await(struct stream *stream, uint64_t number);
void op_seen(struct stream *stream, uint64_t number);

/* submit.c */
/* Makes sure that the recorder has room for @count more operations. */
void stream_make_room(struct stream *stream, unsigned int count);
/* Starts the next operation's entry. op_submit() publishes it, and returns its number. */
struct recorder_op *op_prepare(struct stream *stream, enum recorder_op_kind kind, const char *name);
/* The same, but it waits for room only once RECORDER_DEPTH operations are outstanding. */
struct recorder_op *op_prepare_deep(struct stream *stream, enum recorder_op_kind kind,
				    const char *name);

/* copy.c */
/* A forwarding driver may copy as slowly as this without it being a stall. */
#define SLOWEST_BYTES_PER_MS (16 * KIB)

const char *copy_to_device(void *to, const void *from, size_t bytes);
const char *copy_to_host(void *to, const void *from, size_t bytes);

/* tally.c */
/* Tells a launch of @kernel, which may be a captured one, where its tally is. */
void tally_attach(struct launch_marks *marks, const struct kernel *kernel);
/* Comes before the driver call, so that a kernel's runs are never ahead of its launches. */
void tally_note_launch(const struct kernel *kernel);
/* Whether anything was launched since expect_launches_ran_once(). */
bool tally_is_unchecked(void);
/* Reports a kernel that has run too often, and returns whether there is one. */
bool tally_report_repeat(void);
/* The tallies have gone with their context. */
void tally_forget(void);

/* graph.c */
void graph_add(struct graph *graph, const struct kernel *kernel);

/* wait.c */
struct poller {
	uint64_t turns;
	uint64_t since;
};

/* Goes in each turn of a polling loop. It spins at first, and then sleeps between turns. */
void poller_relax(struct poller *poller);

/* threads.c */
pthread_t thread_start(void *(*function)(void *data), void *data);

/* agent-requests.c */
void agent_requests_start(void);
