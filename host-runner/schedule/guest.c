/* Bringing a lane's guest up and down, with each step in the journal. */
#include <string.h>

#include "host-runner/base/task.h"
#include "host-runner/schedule/hostlog.h"

static char *step_name(const struct lane *lane, const char *what)
{
	const char *arm = lane->batch->arm->name;

	return g_strdup_printf("%s of %s%s%s", what, lane->batch->guest->name,
			       arm ? " in arm " : "", arm ?: "");
}

static bool meets_requirements(const struct lane *lane, GError **error)
{
	FOR_EACH(const char, setting, lane->batch->guest->require) {
		g_autofree char *name = setting_key(setting);
		const char *wanted = setting + strlen(name) + 1;
		const char *found = g_hash_table_lookup(lane->guest_facts, name) ?: "not read";

		if (!glob_matches(wanted, found) || !strcmp(found, "not read"))
			return fail(error, "the guest's %s is %s, and its file requires %s", name,
				    found, wanted);
	}
	return true;
}

/* Starts the guest, or waits for one that is rebooting. */
bool lane_boot(struct lane *lane, const char **kind, GError **error)
{
	const struct guest *guest = lane->batch->guest;
	g_autofree char *step = step_name(lane, "boot");
	g_autoptr(GPtrArray) patterns = job_patterns(lane->run->request);
	struct run *run = lane->run;
	bool ok;

	*kind = "boot";
	if (!run_begin(run, step, error))
		return false;
	terminal_progress("starting %s", guest->name);
	lane->boot = ++run->boots;
	g_hash_table_remove_all(lane->guest_facts);
	hostlog_record_facts(lane);
	if (lane->target) {
		ok = target_await_reboot(lane->target, error);
	} else {
		lane->target = target_new(
			&(struct target_setup){ guest, lane_gpus(lane, guest), run->request->keep,
						.handlers = &lane_handlers, .context = lane });
		ok = target_start(lane->target, error);
	}
	run_end(run, step);
	if (!ok)
		return false;
	casebook_event(&lane->active->book, "gpuvet", "the agent answered");
	link_records(&lane->target->link, patterns);
	*kind = "setup";
	if (run->request->fresh && !lane->target->owned && !run->request->only)
		return fail(error,
			    "--fresh needs a guest that gpuvet boots, and %s is running already",
			    guest->name);
	*kind = "require";
	return meets_requirements(lane, error);
}

/* A driver often panics as the guest shuts down, after its last case has been judged. */
static void blame_late_panic(struct lane *lane)
{
	const struct target *target = lane->target;

	if (target->panicked && !target->loss_told && lane->last_boot == lane->boot)
		lane_add_evidence(lane, lane->last_id,
				  finding_new("guest-panic", "guest-panic:afterwards",
					      "the guest panicked after this case",
					      text_tail(target->last_words->str, 8)),
				  NULL);
}

void lane_shut_down(struct lane *lane)
{
	g_autofree char *step = NULL, *message = NULL;
	struct run *run = lane->run;

	if (!lane->target)
		return;
	step = step_name(lane, "teardown");
	run_begin(run, step, NULL);
	terminal_progress("stopping %s", lane->batch->guest->name);
	if (!target_stop(lane->target, lane->keeps)) {
		message = g_strdup_printf("guest %s (domain %s) would not die: %s",
					  lane->batch->guest->name, lane->target->domain,
					  lane->target->leftover ?: "its helper process hung");
		run_add_finding(run, lane->batch->arm,
				finding_new("setup", "setup:teardown", message,
					    "once it can be ended, `gpuvet clean` removes it"));
		lane->stuck = lane->target->devices->len || lane->own_gpu->len;
		run->gpu_held |= lane->stuck;
	} else if (lane->target->leftover) {
		run_warn(run, "guest %s left something for `gpuvet clean` to remove: %s",
			 lane->batch->guest->name, lane->target->leftover);
	}
	blame_late_panic(lane);
	hostlog_drain();
	run_end(run, step);
	g_clear_pointer(&lane->target, target_free);
}

void lane_take_down(struct lane *lane)
{
	g_autofree char *step = step_name(lane, "teardown");

	run_begin(lane->run, step, NULL);
	target_begin_reboot(lane->target);
	run_end(lane->run, step);
	if (lane->target->panicked)
		lane_shut_down(lane);
}
