/* Moving the order on by one call. */
#include <string.h>

#include "protocol/script/work.h"

static void forget_bound(struct script_order *order)
{
	while (order->bound_count)
		order->streams[order->bound[--order->bound_count]].is_bound = false;
}

static void bind(struct script_order *order, uint32_t slot)
{
	struct script_stream *stream = &order->streams[slot];

	if (stream->non_blocking)
		return;
	stream->worked = stream->end.clock;
	if (slot == SCRIPT_DEFAULT_STREAM) {
		forget_bound(order);
	} else if (!stream->is_bound) {
		stream->is_bound = true;
		order->bound[order->bound_count++] = slot;
	}
}

static void queue(struct script_order *order, const struct script_call *call,
		  struct script_effect *effect)
{
	uint32_t slot = script_stream_slot(call), lane = lane_for(order, slot);
	struct script_mark *end = &order->streams[slot].end;
	struct script_clock clock = clock_before(order, call);

	for (uint32_t i = 0; i < SCRIPT_LANES; i++)
		if (clock.ticks[i] > end->clock.ticks[i] && clock.ticks[i] > order->known.ticks[i])
			effect->joined |= 1U << i;
	clock.ticks[lane] = ++order->issued.ticks[lane];
	effect->queued = (struct script_point){ lane, clock.ticks[lane] };
	*end = (struct script_mark){ effect->queued, clock };
	if (call_is_binding(order, call))
		bind(order, slot);
}

/* A synchronous copy is done with the host's memory when it returns. */
static void note_uses(struct script_order *order, const struct script_call *call,
		      struct script_point point, uint32_t line)
{
	struct script_uses uses = uses_of(order, call);

	for (size_t i = 0; i < uses.count; i++) {
		bool is_over = call->verb == VERB_COPY_NOW && uses.each[i].by_host;

		access_add(order, &uses.each[i], is_over ? (struct script_point){ 0 } : point,
			   line);
	}
}

static void make_buffer(struct script_order *order, const struct script_call *call,
			struct script_point ready)
{
	struct script_buffer *buffer = &order->buffers[call->to.buffer];

	buffer->live = true;
	buffer->memory = call->verb == VERB_ALLOC ? call->memory : KIND_POOL;
	buffer->bytes = call->bytes;
	buffer->born = order->calls;
	buffer->access_count = 0;
	order->memory_bytes += call->bytes;
	note_uses(order, call, ready, call->line);
	buffer->written_start = buffer->written_end = 0;
}

static void change_memory(struct script_order *order, const struct script_call *call,
			  struct script_point point)
{
	struct script_buffer *buffer = &order->buffers[call->to.buffer];

	switch (call->verb) {
	case VERB_ALLOC:
	case VERB_ALLOC_ASYNC:
		make_buffer(order, call, point);
		break;
	case VERB_FREE:
	case VERB_FREE_ASYNC:
		buffer->live = false;
		order->memory_bytes -= buffer->bytes;
		break;
	case VERB_REMAP:
		buffer->born = order->calls;
		buffer->written_start = buffer->written_end = 0;
		break;
	case VERB_REGISTER:
	case VERB_UNREGISTER:
		buffer->memory = call->verb == VERB_REGISTER ? KIND_REGISTERED : KIND_PAGEABLE;
		buffer->born = order->calls;
		break;
	default:
		note_uses(order, call, point, call->line);
	}
}

/* CUDA does not say that the default stream waits for a stream that has been destroyed. */
static void change_stream(struct script_order *order, const struct script_call *call)
{
	struct script_stream *stream = &order->streams[call->stream];

	*stream = (struct script_stream){ call->verb == VERB_STREAM, call->non_blocking,
					  stream->is_bound };
}

static void change_graph(struct script_order *order, const struct script_call *call,
			 struct script_point point)
{
	struct script_graph *graph = &order->graphs[call->graph];

	if (call->verb == VERB_CAPTURE) {
		*graph = (struct script_graph){ true, order->calls };
		order->capturing = call->stream;
		order->capture_graph = call->graph;
	} else if (call->verb == VERB_DESTROY_GRAPH) {
		graph->live = false;
		script_free(&graph->nodes);
	}
	for (size_t i = 0; i < graph->nodes.count; i++)
		note_uses(order, &graph->nodes.calls[i], point, call->line);
}

static void change_event(struct script_order *order, const struct script_call *call)
{
	struct script_event *event = &order->events[call->event];

	if (call->verb == VERB_RECORD)
		*event = (struct script_event){
			.live = true,
			.untimed = event->untimed,
			.recorded = true,
			.full_syncs = order->full_syncs,
			.mark = order->streams[script_stream_slot(call)].end
		};
	else if (call->verb == VERB_EVENT || call->verb == VERB_DESTROY_EVENT)
		*event = (struct script_event){ call->verb == VERB_EVENT, call->untimed };
	else if (call->verb == VERB_SYNC_EVENT || call->verb == VERB_POLL_EVENT)
		event->complete |= !call->overlap;
}

/* From pageable memory, a synchronous copy may return once its bytes are staged. */
static bool copy_waits(const struct script_order *order, const struct script_call *call)
{
	enum script_memory to = order->buffers[call->to.buffer].memory;
	enum script_memory from = order->buffers[call->from.buffer].memory;

	return script_is_on_host(to) != script_is_on_host(from) && from != KIND_PAGEABLE &&
	       to != KIND_MANAGED;
}

static const struct script_mark *awaited_mark(const struct script_order *order,
					      const struct script_call *call)
{
	const struct script_mark *end = &order->streams[script_stream_slot(call)].end;

	switch (call->verb) {
	case VERB_SYNC:
	case VERB_POLL:
		return end;
	case VERB_SYNC_EVENT:
	case VERB_POLL_EVENT:
		return &order->events[call->event].mark;
	case VERB_POLL_WORD:
		return &order->words[call->word].mark;
	case VERB_CALLBACK:
		return call->wait ? end : NULL;
	case VERB_CHECK:
		return call_is_queued(order, call) ? end : NULL;
	case VERB_COPY_NOW:
		return copy_waits(order, call) ? end : NULL;
	default:
		return NULL;
	}
}

/* The script goes on without a wait that has `overlap`, and so learns nothing from it. */
static void learn(struct script_order *order, const struct script_call *call,
		  struct script_effect *effect)
{
	const struct script_mark *mark = awaited_mark(order, call);

	if (mark)
		effect->awaited = mark->point;
	if (mark && !call->overlap)
		clock_merge(&order->known, &mark->clock);
	if (call->verb == VERB_SYNC_CONTEXT && !call->overlap) {
		for (uint32_t lane = 0; lane < SCRIPT_LANES; lane++)
			if (!script_is_other_contexts(order, lane))
				order->known.ticks[lane] = order->issued.ticks[lane];
		order->full_syncs++;
	}
}

void script_order_free(struct script_order *order)
{
	for (size_t i = 0; i <= SCRIPT_GRAPHS; i++)
		if (order->graphs[i].nodes.calls)
			script_free(&order->graphs[i].nodes);
}

/* Events and buffers are set up anew as they are made, and clearing them all would be slow. */
static void start_afresh(struct script_order *order)
{
	script_order_free(order);
	memset(order, 0, offsetof(struct script_order, events));
	memset(order->words, 0, sizeof(order->words));
	memset(order->graphs, 0, sizeof(order->graphs));
	for (size_t i = 0; i <= SCRIPT_EVENTS; i++)
		order->events[i].live = false;
	for (size_t i = 0; i <= SCRIPT_BUFFERS; i++)
		order->buffers[i].live = false;
}

static void change_objects(struct script_order *order, const struct script_call *call,
			   struct script_point point)
{
	if (call->to.buffer)
		change_memory(order, call, point);
	else if (call->event)
		change_event(order, call);
	else if (call->graph)
		change_graph(order, call, point);
	else if (call->verb == VERB_STREAM || call->verb == VERB_DESTROY_STREAM)
		change_stream(order, call);
	else if (call->verb == VERB_SIGNAL)
		order->words[call->word] =
			(struct script_word){ order->words[call->word].signals + 1,
					      order->streams[script_stream_slot(call)].end };
	else if (call->verb == VERB_HOLD || call->verb == VERB_RELEASE)
		order->holds = call->verb == VERB_HOLD ? order->holds + 1 : 0;
	else if (call->verb == VERB_END_CAPTURE)
		order->capturing = 0;
	else if (script_ends_section(call->verb))
		start_afresh(order);
}

int script_apply(struct script_order *order, const struct script_call *call, size_t index,
		 struct script_effect *effect)
{
	*effect = (struct script_effect){ .captured = call_is_captured(order, call) };
	order->calls++;
	if (effect->captured) {
		struct script_call node = *call;

		node.line = index;
		return script_append(&order->graphs[order->capture_graph].nodes, &node);
	}
	if (call_is_queued(order, call))
		queue(order, call, effect);
	change_objects(order, call, effect->queued);
	learn(order, call, effect);
	return 0;
}
