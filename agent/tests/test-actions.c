/* Whether an action met work, against one process whose recorder is filled in by hand. */
#include <glib.h>

#include "agent/actions.h"
#include "agent/channel.h"
#include "agent/step-processes.h"

static struct recorder recorder;
static struct step_process step;
static uint64_t now;
static const char *answer;

struct step_process *__wrap_step_process_after(struct step_process *previous);
uint64_t __wrap_loop_now(void);
void __wrap_store_give_notice(const void *notice);

struct step_process *__wrap_step_process_after(struct step_process *previous)
{
	return previous ? NULL : &step;
}

uint64_t __wrap_loop_now(void)
{
	return now;
}

void __wrap_store_give_notice(const void *notice)
{
}

static void hear(const struct frame *frame)
{
	char line[RECORD_MAX];
	struct record record;

	if (frame_record(frame, &record, line) && !strcmp(record.tag, "MET"))
		answer = g_intern_string(record_text(&record, "work"));
}

static void tell(void (*handler)(const struct record *), const char *text)
{
	g_autofree char *line = g_strdup(text);
	struct record record;

	g_assert_cmpint(record_parse(&record, line), ==, 0);
	handler(&record);
}

/*
 * `c` and `p` begin a command and a pause, and `e` ends either. At `w`, work begins and ends. At
 * `.`, the agent samples, and at `-`, a second passes.
 */
static bool meets_work(const char *events)
{
	actions_reset();
	step = (struct step_process){ .process.recorder = &recorder };
	recorder.streams[0].submitted = recorder.streams[0].seen = 0;
	answer = NULL;
	for (now = 1; *events; events++, now++) {
		if (*events == 'c')
			tell(action_begin, "ACTING name=host holds=0");
		else if (*events == 'p')
			tell(action_begin, "ACTING name=pause holds=1");
		else if (*events == 'e')
			tell(action_end, "ACTED done=1");
		else if (*events == 'w')
			recorder.streams[0].seen = ++recorder.streams[0].submitted;
		else if (*events == '-')
			now += 1000;
		else
			actions_tick();
	}
	g_assert_nonnull(answer);
	return !strcmp(answer, "1");
}

static void test_command(void)
{
	g_assert_true(meets_work("c.w.e."));
	g_assert_false(meets_work("wc..e."));
	g_assert_false(meets_work("c..ew."));
}

static void test_command_between_samples(void)
{
	g_assert_true(meets_work("c.we."));
}

static void test_pause(void)
{
	g_assert_true(meets_work("wp.ew."));
	g_assert_false(meets_work("wp.we.-."));
	g_assert_false(meets_work("w.-p.ew.-."));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	channel_divert(hear);
	g_test_add_func("/actions/command", test_command);
	g_test_add_func("/actions/command-between-samples", test_command_between_samples);
	g_test_add_func("/actions/pause", test_pause);
	return g_test_run();
}
