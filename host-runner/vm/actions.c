/*
 * After a call that fails, the guest itself says what that means. If it is still there and runs,
 * the action was refused, and has tested nothing. If not, the action has cost the guest.
 */
#include "host-runner/vm/actions.h"

#include <string.h>

#include "host-runner/vm/agent-channel.h"
#include "host-runner/vm/control-socket.h"
#include "host-runner/vm/domain-events.h"
#include "host-runner/vm/guest-logs.h"
#include "host-runner/vm/image-loan.h"
#include "host-runner/vm/libvirt-pulse.h"
#include "host-runner/vm/migration.h"
#include "host-runner/vm/poll.h"
#include "host-runner/vm/storage-pool.h"
#include "protocol/actions.h"

#define SAVE_VOLUME "memory.save"
#define QEMU_EXIT_MS 30000
#define EVENT_MS 5000

struct outcome {
	gint64 us;
	const char *remark;
	bool lost; /* even if it seems to run */
	GError *error;
};

static int state_of(const struct actions *actions)
{
	int state;

	return virDomainGetState(actions->domain, &state, NULL, 0) ? VIR_DOMAIN_NOSTATE : state;
}

static void note_pause(struct actions *actions, bool held)
{
	actions->held = held;
	if (actions->ledger->has_domain)
		return;
	actions->ledger->paused = held ? (char *)virDomainGetName(actions->domain) : NULL;
	ledger_save(actions->ledger, NULL);
}

static bool pause_guest(struct actions *actions, struct outcome *outcome)
{
	domain_events_expect(EFFECT_PAUSE);
	note_pause(actions, true);
	return !virDomainSuspend(actions->domain) ||
	       fail(&outcome->error, "%s", virGetLastErrorMessage());
}

static void expect_nothing(struct actions *actions)
{
	note_pause(actions, false);
	agent_channel_expect_end(false);
	domain_events_expect(0);
}

/* Events come in order, so once that of the resume is here, no more are of our making. */
static bool resume_guest(struct actions *actions, struct outcome *outcome)
{
	gint64 start = g_get_monotonic_time();
	unsigned int resumes = domain_events_resumes();

	if (virDomainResume(actions->domain))
		return virt_fail(&outcome->error, "the guest could not be resumed");
	outcome->us = g_get_monotonic_time() - start;
	POLL_UNTIL(domain_events_resumes() != resumes, EVENT_MS);
	expect_nothing(actions);
	return true;
}

/* libvirt can report success while the old QEMU still holds the GPU. */
static bool see_qemu_off(struct actions *actions, struct outcome *outcome)
{
	struct ledger *ledger = actions->ledger;

	outcome->lost = true;
	if (!POLL_UNTIL(!process_alive(&ledger->qemu), QEMU_EXIT_MS))
		return fail(
			&outcome->error,
			"the QEMU that the guest has left (pid %d) is still there, and may hold the GPU",
			ledger->qemu.pid);
	ledger->qemu = (struct process){ 0 };
	return ledger_save(ledger, &outcome->error);
}

/* Moves all that watches the guest to its new QEMU. */
static bool follow_guest(struct actions *actions, struct outcome *outcome)
{
	virConnect *connection = virDomainGetConnect(actions->domain);
	struct ledger *ledger = actions->ledger;
	const char *uri = actions->away ?: ledger->uri;
	g_autofree char *pid_file = connection_pid_file(connection, ledger->name);

	ledger->qemu = process_of_file(pid_file);
	say("DOMAIN name=%s uri=%s owned=1 pid=%d away=%d", ledger->name, uri, ledger->qemu.pid,
	    actions->away != NULL);
	guest_logs_follow(actions->domain, true);
	domain_events_start(actions->domain, ledger->qemu);
	libvirt_pulse_start(connection);
	return ledger_save(ledger, &outcome->error) &&
	       agent_channel_open(uri, ledger->name, &outcome->error);
}

static bool restore(struct actions *actions, const char *path, struct outcome *outcome)
{
	virConnect *connection = virDomainGetConnect(actions->domain);
	bool restored = image_loan_renew(connection, actions->ledger, &outcome->error) &&
			(!virDomainRestoreFlags(connection, path, NULL, VIR_DOMAIN_SAVE_PAUSED) ||
			 virt_fail(&outcome->error, "the saved guest could not be restored"));
	virDomain *domain =
		restored ? virDomainLookupByName(connection, actions->ledger->name) : NULL;

	image_loan_end(actions->ledger, actions->leftovers);
	if (!domain)
		return restored && virt_fail(&outcome->error, "the restored guest has gone");
	virDomainFree(actions->domain);
	actions->domain = domain;
	return true;
}

/* The file is in the guest's pool, so whatever removes that removes it too. */
static bool save_and_restore(struct actions *actions, struct outcome *outcome)
{
	g_autofree char *path = g_build_filename(actions->ledger->pool, SAVE_VOLUME, NULL);

	if (!pause_guest(actions, outcome))
		return false;
	domain_events_expect(EFFECT_PAUSE | EFFECT_MOVE);
	agent_channel_expect_end(true);
	agent_channel_stop_sending();
	if (virDomainSaveFlags(actions->domain, path, NULL, VIR_DOMAIN_SAVE_PAUSED))
		return fail(&outcome->error, "%s", virGetLastErrorMessage());
	return see_qemu_off(actions, outcome) && restore(actions, path, outcome) &&
	       follow_guest(actions, outcome);
}

static bool migrate(struct actions *actions, const struct record *request, struct outcome *outcome)
{
	const char *to = record_text(request, "to");
	bool goes_home = actions->away &&
			 (!*to || !strcmp(to, actions->away) || !strcmp(to, actions->ledger->uri));
	struct migration migration = { actions->domain, actions->home,
				       record_u64(request, "limit_ms") / 2 };
	virDomain *arrived;

	if (!goes_home) {
		migration.to = migration_connect(actions->ledger, to, &outcome->error);
		if (!migration.to)
			return false;
	}
	if (!image_loan_renew(migration.to, actions->ledger, &outcome->error))
		return false;
	domain_events_expect(EFFECT_MOVE);
	agent_channel_expect_end(true);
	arrived = migration_run(&migration, &outcome->error);
	image_loan_end(actions->ledger, actions->leftovers);
	if (!arrived)
		return false;
	domain_events_expect(EFFECT_PAUSE | EFFECT_MOVE);
	virDomainFree(actions->domain);
	g_free(actions->away);
	actions->domain = arrived;
	actions->away = goes_home ? NULL : g_strdup(to);
	actions->held = true;
	outcome->us = migration.down_us;
	if (migration.forced)
		outcome->remark =
			"the migration had not converged by half of its deadline, so the guest was paused to finish it";
	return see_qemu_off(actions, outcome) && follow_guest(actions, outcome);
}

static bool hold(struct actions *actions, const struct record *request, struct outcome *outcome)
{
	enum action action = action_find(record_text(request, "action"));
	gint64 start = g_get_monotonic_time();
	bool held;

	if (action == ACTION_MIGRATE)
		return migrate(actions, request, outcome);
	held = (action == ACTION_PAUSE ? pause_guest : save_and_restore)(actions, outcome);
	outcome->us = g_get_monotonic_time() - start;
	if (held && action == ACTION_SAVE_RESTORE)
		storage_delete(actions->ledger, actions->home, SAVE_VOLUME);
	return held;
}

static bool carry_out(struct actions *actions, const struct record *request,
		      struct outcome *outcome)
{
	bool resumes = record_is(request, "RESUME");
	int state = state_of(actions);

	outcome->lost = resumes;
	if (state != (resumes ? VIR_DOMAIN_PAUSED : VIR_DOMAIN_RUNNING)) {
		outcome->lost = true;
		return fail(&outcome->error, "something other than gpuvet has %s the guest",
			    state == VIR_DOMAIN_RUNNING	 ? "resumed"
			    : state == VIR_DOMAIN_PAUSED ? "paused"
							 : "stopped");
	}
	if (resumes)
		return resume_guest(actions, outcome);
	if (record_is(request, "HOLD"))
		return hold(actions, request, outcome);
	return !virDomainReset(actions->domain, 0) ||
	       fail(&outcome->error, "%s", virGetLastErrorMessage());
}

/* Returns whether the guest runs again, as it did before the action. */
static bool recover(struct actions *actions)
{
	struct outcome outcome = { 0 };

	if (state_of(actions) == VIR_DOMAIN_PAUSED)
		resume_guest(actions, &outcome);
	g_clear_error(&outcome.error);
	expect_nothing(actions);
	return state_of(actions) == VIR_DOMAIN_RUNNING;
}

void actions_take(struct actions *actions, const struct record *request)
{
	struct outcome outcome = { .remark = "" };
	bool refused;

	if (carry_out(actions, request, &outcome)) {
		say("ACTED how=done us=%ld message=%s", outcome.us, outcome.remark);
		return;
	}
	refused = !outcome.lost && recover(actions);
	guest_logs_catch_up();
	say("ACTED how=%s message=%s", refused ? "refused" : "lost", outcome.error->message);
	if (!refused && state_of(actions) == VIR_DOMAIN_NOSTATE)
		domain_events_take_as_dead();
	g_error_free(outcome.error);
}

void actions_end(struct actions *actions)
{
	if (actions->held)
		recover(actions);
}
