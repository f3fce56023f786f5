/* Ways to make a script smaller. Each changes it in place, and may leave it illegal. */
#pragma once

#include <glib.h>

#include "protocol/script/script.h"

typedef struct script Script;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Script, script_free)

/* cut.c */
/* Removes the calls from @start to @end, but for those that make what the others use. */
void script_cut(struct script *script, size_t start, size_t end);
/*
 * `reset` and `new-context` end sections. This keeps @count of them, up to the one that has @line,
 * or all if that is 0, and numbers their lines anew. Returns whether there were earlier ones.
 */
bool script_keep_sections(struct script *script, uint32_t line, size_t count);
/*
 * Gives known contents to the buffers that are made before @line, just before that. What is made
 * from unknown bytes is not checked, so a cut can hide a failure that it has not removed.
 */
void script_seed_buffers(struct script *script, uint32_t line);
/* Turns each run of equal calls into one with `times`. */
void script_fold(struct script *script);
/* Numbers the objects and threads from 1 again. The driver sees no difference. */
void script_renumber(struct script *script);

/* plain.c */
#define SIMPLIFICATIONS 21
#define LONG_DELAY_US 10000

/* Takes one thing away from the call, such as its offsets. Returns whether it had that. */
bool call_simplify(struct script_call *call, size_t simplification);
/* The number @which of the call, or NULL past the last. */
uint32_t *call_number(struct script_call *call, size_t which);
/* The round value after @value that is worth trying for such a number; 0 gives the least. */
uint32_t next_round_value(size_t which, uint32_t value);
/* The time for which its lines hold streams up, or idle. */
uint64_t script_delay_us(const struct script *script);
/*
 * These fill the empty @slower with a copy that may lose a race every time. The first lengthens
 * every delay, and puts one before each stream's first work since the host last waited. The second
 * only puts one before the call at @index, if a stream queues that.
 */
void script_delay_all(const struct script *script, struct script *slower);
void script_delay_one(const struct script *script, size_t index, struct script *slower);
/* Makes each buffer of a legal script as small as its uses allow. */
void script_fit_buffers(struct script *script);
