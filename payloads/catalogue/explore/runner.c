#include "runner.h"

#include <string.h>

struct runner runner;

static void open_context(void)
{
	lanes_open();
	functions_reset();
	counts_prepare(runner.script ? runner.script->count : 0, true);
	if (runner.needs & NEEDS_MEMOPS && runner.needs & NEEDS_MAPPED)
		call_check(context_map_page(recorder->words, &runner.words), __LINE__);
	context_sync();
}

void runner_open(uint32_t needs)
{
	runner.needs = needs;
	runner.streams[SCRIPT_PER_THREAD_STREAM] = CU_STREAM_PER_THREAD;
	open_context();
}

static void perform_on_host(const struct step *step)
{
	const struct script_call *call = step->call;

	if (call->verb == VERB_STORE)
		script_mix(host_address(call->to), NULL, step->bytes, step_stamp(step));
	else if (call->verb == VERB_IDLE)
		sleep_ns(call->us * MICROSECOND);
	else if (call->verb == VERB_RELEASE)
		holds_release();
}

static void perform(const struct step *step)
{
	switch (step->call->verb) {
	case VERB_ALLOC:
	case VERB_FREE:
	case VERB_REMAP ... VERB_MEM_INFO:
		memory_perform(step);
		break;
	case VERB_CHECK:
		if (runner.unchecked)
			check_only_wait(step);
		else
			check_perform(step);
		break;
	case VERB_STREAM ... VERB_RECORD:
	case VERB_ELAPSED:
	case VERB_CAPTURE:
	case VERB_END_CAPTURE:
	case VERB_DESTROY_GRAPH:
	case VERB_LOAD_MODULE:
		object_perform(step);
		break;
	case VERB_POLL_WORD:
	case VERB_SYNC ... VERB_SYNC_CONTEXT:
		wait_perform(step);
		break;
	default:
		if (step->driver_call)
			work_perform(step);
		else
			perform_on_host(step);
	}
}

static void begin(struct step *step, const struct script_call *call, size_t index)
{
	struct script_order *order = &runner.order;

	step->call = call;
	step->index = index;
	step->driver_call = script_driver_call(order, call);
	step->bytes = script_call_bytes(order, call);
	step->to_memory = order->buffers[call->to.buffer].memory;
	step->from_memory = order->buffers[call->from.buffer].memory;
	if (script_apply(order, call, index, &step->effect) ||
	    (!runner.unchecked && script_contents_apply(&runner.contents, order, call, index)))
		payload_abort("there is too little memory to model line %u", call->line);
	if (step->driver_call && call->verb != VERB_CHECK)
		runner.operations += call->times;
	lane_begin(step);
}

static void finish(const struct step *step)
{
	if (step->call->stream == SCRIPT_OTHER_CONTEXT)
		other_context_enter();
	perform(step);
	if (step->call->stream == SCRIPT_OTHER_CONTEXT)
		other_context_leave();
	if (step->effect.awaited.tick || step->call->verb == VERB_SYNC_CONTEXT) {
		holds_check();
		lanes_see_known();
	}
}

static void begin_section(size_t index)
{
	runner.section = index;
	for (uint32_t word = 1; word <= SCRIPT_WORDS; word++)
		STORE(recorder->words[word], script_word_start(word));
	functions_reset();
}

static void replace_context(enum script_waits waits)
{
	static const unsigned int flags[] = { CU_CTX_SCHED_AUTO, CU_CTX_SCHED_SPIN,
					      CU_CTX_SCHED_YIELD, CU_CTX_SCHED_BLOCKING_SYNC };

	for (size_t i = 1; i <= SCRIPT_STREAMS; i++)
		lanes_forget_stream(runner.streams[i]);
	payload_new_context(flags[waits]);
	runner.contexts++;
	open_context();
}

/* @ending is a `reset` or a `new-context`. */
static void close_section(const struct script_call *ending, size_t index)
{
	bool context_ends = ending->verb == VERB_NEW_CONTEXT, is_counted = false;
	struct script_call call;
	struct step step;

	for (size_t cursor = 0;
	     script_next_closing_call(&runner.order, context_ends, &cursor, &call);) {
		if (call.verb == VERB_CHECK && runner.unchecked)
			continue;
		begin(&step, &call, index);
		finish(&step);
		if (call.verb == VERB_SYNC_CONTEXT && !is_counted)
			counts_check(index);
		is_counted |= call.verb == VERB_SYNC_CONTEXT;
	}
	counts_accept(index);
	begin(&step, ending, index);
	if (context_ends)
		replace_context(ending->waits);
	begin_section(index + 1);
}

static void follow_context(void)
{
	static __thread uint32_t current; /* 1 more than the contexts that came before its own */

	if (current != runner.contexts + 1)
		CU(cuCtxSetCurrent, payload_context());
	current = runner.contexts + 1;
}

static void take_line(size_t index)
{
	const struct script_call *call = &runner.script->calls[index];
	struct step step;

	if (!runner.unchecked)
		report_activity("at line %u", call->line);
	follow_context();
	if (script_ends_section(call->verb)) {
		close_section(call, index);
		turn_pass();
		return;
	}
	begin(&step, call, index);
	if (call->overlap) {
		turn_pass();
		perform(&step);
	} else {
		finish(&step);
		turn_pass();
	}
}

void runner_run(const struct script *script, uint64_t salt)
{
	const struct script_call reset = script_call_new(VERB_RESET);

	runner.script = script;
	runner.contents.salt = salt;
	counts_prepare(script->count, false);
	begin_section(0);
	turns_run(script, take_line);
	follow_context();
	if (runner.section < script->count) {
		report_activity("after the last line");
		close_section(&reset, script->count);
	}
	recorder->activity[0] = '\0';
}
