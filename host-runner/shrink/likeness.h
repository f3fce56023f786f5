/* What shrinking reads from a failure: whether another is the same, its line, and its pace. */
#pragma once

#include "host-runner/journal/result.h"

enum failure_class {
	CLASS_HANG,
	CLASS_DATA,    /* work was dropped, repeated, early or wrong */
	CLASS_PROGRAM, /* a program said so, and nothing says why */
	CLASS_OTHER,
};

struct failure {
	enum failure_class class;
	const char *kind;  /* these four are interned */
	const char *place; /* a driver call; "kernel" for any kernel or graph; or "" */
	const char *call;  /* the one that a hang was waiting in; or "" */
	const char *code;  /* a CUDA error's number, or the label of a kernel log's rule; or "" */
	bool is_of_script; /* the process that failed was running a script */
	uint32_t line;	   /* of its script; 0 if it names none */
};

/* @call may be NULL. */
struct failure failure_of(const struct finding *finding, const char *call);
/* Whether @replayed, which is a script's, counts as @sought. */
bool failure_is_same(const struct failure *sought, const struct failure *replayed);
/* What to seek once a script has given @replayed, which counts as @sought. */
struct failure failure_to_seek(const struct failure *sought, const struct failure *replayed);
/* Whether a script's case failed as @sought. @found gets that failure, or else its last, if any. */
bool result_fails_like(const struct result *result, const struct failure *sought,
		       struct failure *found);
/* The stall limit for attempts, from the operations before @hang; at most @full_ms. */
uint64_t learn_stall_ms(const struct hang *hang, uint64_t full_ms);
/* How many tries an attempt needs, when what it was cut from failed so often. */
unsigned int tries_for(unsigned int failed, unsigned int ran);
