#include "modes.h"

#include "kernels.h"

/* Words start this far below the 32-bit wrap, so that even the shortest run crosses it. */
#define BEFORE_WRAP 3

static void launch_into(const struct slot *slot, const struct buffer *out, const u32 *stamp)
{
	u32 quads = out->bytes / (4 * sizeof(u32));

	LAUNCH(slot->lane->stream, stamp, threads_for(quads), out->device, quads, slot->stamp,
	       stamp);
}

static void launch(struct slot *slot)
{
	launch_into(slot, &slot->out, NULL);
}

static void await_stream(struct slot *slot)
{
	stream_sync(slot->lane->stream);
}

static void await_context(struct slot *slot)
{
	context_sync();
}

static void poll_stream(struct slot *slot)
{
	stream_poll(slot->lane->stream);
}

static void prepare_event(struct slot *slot)
{
	slot->event = event_create(CU_EVENT_DISABLE_TIMING);
}

static void prepare_blocking_event(struct slot *slot)
{
	slot->event = event_create(CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC);
}

static void launch_and_record(struct slot *slot)
{
	launch(slot);
	event_record(slot->event, slot->lane->stream);
}

static void await_event(struct slot *slot)
{
	event_sync(slot->event);
}

static void poll_event(struct slot *slot)
{
	event_poll(slot->event);
}

static void launch_and_call_back(struct slot *slot)
{
	launch(slot);
	slot->callback = stream_callback(slot->lane->stream);
}

static void await_callback(struct slot *slot)
{
	callback_await(slot->callback);
}

static void prepare_words(struct slot *slot)
{
	struct lane *lane = slot->lane;

	if (lane->ping)
		return;
	lane->sequence = -BEFORE_WRAP;
	lane->ping = word_create(lane->sequence);
	lane->pong = word_create(lane->sequence);
}

static void launch_and_write(struct slot *slot)
{
	slot->sequence = ++slot->lane->sequence;
	launch(slot);
	stream_write_word(slot->lane->stream, slot->lane->pong, slot->sequence);
}

static void await_pong(struct slot *slot)
{
	word_await(slot->lane->pong, slot->sequence);
}

static void prepare_partner(struct slot *slot)
{
	prepare_words(slot);
	if (!slot->lane->partner)
		slot->lane->partner = stream_create(CU_STREAM_NON_BLOCKING);
}

/* Every wait is submitted after its write, so streams that share a channel cannot deadlock. */
static void launch_and_volley(struct slot *slot)
{
	struct lane *lane = slot->lane;

	stream_wait_word(lane->stream, lane->pong, lane->sequence);
	slot->sequence = ++lane->sequence;
	launch(slot);
	stream_write_word(lane->stream, lane->ping, slot->sequence);
	stream_wait_word(lane->partner, lane->ping, slot->sequence);
	stream_write_word(lane->partner, lane->pong, slot->sequence);
}

static void launch_behind_wait(struct slot *slot)
{
	stream_wait_word(slot->lane->stream, slot->lane->ping, slot->lane->sequence + 1);
	launch_and_write(slot);
}

static void serve_and_await(struct slot *slot)
{
	if (word_reached(word_get(slot->lane->pong), slot->sequence) && !payload_failed())
		report_failure("early-release", "cuStreamWaitValue32",
			       "a stream went past its wait for %#x while the word held %#x",
			       slot->sequence, word_get(slot->lane->ping));
	word_set(slot->lane->ping, slot->sequence);
	await_pong(slot);
}

static void serve_all(struct lane *lane)
{
	word_set(lane->ping, lane->sequence);
}

static void launch_and_copy(struct slot *slot)
{
	stream_poison(slot->lane->stream, &slot->staging);
	launch_into(slot, &slot->staging, NULL);
	stream_copy(slot->lane->stream, &slot->out, &slot->staging);
}

static void prepare_graph(struct slot *slot)
{
	graph_begin(slot->lane->stream);
	launch_into(slot, &slot->out, slot->stamp_in_memory.device);
	slot->graph = graph_end(slot->lane->stream);
}

static void replay_graph(struct slot *slot)
{
	*(uint32_t *)slot->stamp_in_memory.host = slot->stamp;
	graph_launch(slot->graph);
}

/* clang-format off */
static const struct mode
	stream_mode = { NULL, NULL, launch, await_stream, .awaits_lane = true },
	context_mode = { NULL, NULL, launch, await_context, .awaits_lane = true },
	event_mode = { "events", prepare_event, launch_and_record, await_event },
	query_mode = { NULL, NULL, launch, poll_stream, .awaits_lane = true },
	event_query_mode = { "events", prepare_event, launch_and_record, poll_event },
	blocking_mode = { "events", prepare_blocking_event, launch_and_record, await_event },
	callback_mode = { "callbacks", NULL, launch_and_call_back, await_callback },
	write_value_mode = { "stream-memops", prepare_words, launch_and_write, await_pong },
	ping_pong_mode = { "stream-memops", prepare_partner, launch_and_volley, await_pong },
	cpu_ping_pong_mode = { "stream-memops", prepare_words, launch_behind_wait, serve_and_await,
			       serve_all },
	copy_mode = { NULL, NULL, launch_and_copy, await_stream, .awaits_lane = true,
		      .uses_staging = true },
	graph_mode = { "graphs", prepare_graph, replay_graph, await_stream, .awaits_lane = true };
/* clang-format on */

#define MODE_ADDRESS(id, name) &id##_mode,

const struct mode *const modes[] = { MODES(MODE_ADDRESS) };
