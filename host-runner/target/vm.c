/* What the runner tells gpuvet-vm, and what it hears back. Both are records. */
#include <string.h>
#include <sys/wait.h>

#include "host-runner/base/task.h"
#include "host-runner/target/target.h"
#include "protocol/verdict.h"

#define DEVICES_MAX 64
#define ASK_MS 120000
#define CLEAN_MS 600000

static const GPtrArray *or_none(const GPtrArray *array)
{
	static const GPtrArray none;

	return array ?: &none;
}

GPtrArray *vm_arguments(const struct target_setup *setup, const char *command,
			const GPtrArray *more)
{
	GPtrArray *argv = g_ptr_array_new_with_free_func(g_free);
	const struct guest *guest = setup->guest;

	g_ptr_array_add(argv, install_path("libexec/gpuvet/gpuvet-vm"));
	g_ptr_array_add(argv, g_strdup(command));
	records_add(
		argv,
		"GUEST name=%s uri=%s disk=%s format=%s kernel=%s initrd=%s cmdline=%s xml=%s domain=%s "
		"firmware=%s machine=%s accel=%s agent=%s emulator=%s network=%s memory=%lu vcpus=%lu "
		"shutdown_ms=%lu may_keep=%d borrow_only=%d",
		guest->name, guest->uri, guest->disk, guest->format, guest->kernel, guest->initrd,
		guest->cmdline, guest->xml, guest->domain, guest->firmware, guest->machine,
		guest->accel, guest->agent, guest->emulator, guest->network, guest->memory,
		guest->vcpus, guest->shutdown_timeout_ms, setup->may_keep, setup->borrow_only);
	FOR_EACH(const struct gpu, gpu, or_none(setup->gpus))
		if (gpu->pci || gpu->mdev)
			records_add(argv, "GPU pci=%s mdev=%s mdev_type=%s vgpu_type=%s managed=%d",
				    gpu->pci, gpu->mdev, gpu->mdev_type, gpu->vgpu_type,
				    gpu->managed);
	FOR_EACH(const char, argument, or_none(guest->qemu_args))
		records_add(argv, "QEMU_ARG value=%s", argument);
	FOR_EACH(const char, record, or_none(more))
		g_ptr_array_add(argv, g_strdup(record));
	g_ptr_array_add(argv, NULL);
	return argv;
}

int vm_command(const struct target_setup *setup, const char *command, const GPtrArray *more,
	       GError **error)
{
	g_autoptr(GPtrArray) argv = vm_arguments(setup, command, more);
	uint64_t limit_ms = strcmp(command, "clean") ? ASK_MS : CLEAN_MS;
	struct child child;

	fflush(stdout);
	if (!child_start(&child,
			 &(struct child_setup){ (const char **)argv->pdata, .dies_with_us = true },
			 error))
		return EXIT_UNTESTED;
	WAIT_UNTIL(child_exited(&child) || task_interrupted(), task_now() + limit_ms);
	if (child_exited(&child) && WIFEXITED(child.status))
		return WEXITSTATUS(child.status);
	child_kill(&child);
	if (!task_interrupted())
		g_set_error(
			error, GPUVET_ERROR, 0,
			"libvirt or the GPU's driver did not answer; restart libvirtd if it has hung");
	return EXIT_UNTESTED;
}

static void set_text(char **text, const struct record *record, const char *key)
{
	g_free(*text);
	*text = text_clean(record_text(record, key), -1);
}

static void on_domain(struct target *target, const struct record *record)
{
	set_text(&target->domain, record, "name");
	set_text(&target->uri, record, "uri");
	target->owned = record_u64(record, "owned");
	target->qemu_pid = record_u64(record, "pid");
}

static void on_device(struct target *target, const struct record *record)
{
	if (target->devices->len < DEVICES_MAX)
		g_ptr_array_add(target->devices, g_strdup(record_text(record, "id")));
}

static void on_fact(struct target *target, const struct record *record)
{
	target->setup.handlers->link.record(target->setup.context, record);
}

static void on_log(struct target *target, const struct record *record)
{
	const char *text = record_text(record, "text"),
		   *panic = strstr(text, "Kernel panic - not syncing");

	target_log(target, record_text(record, "source"), text, strlen(text));
	if (panic) {
		g_autofree char *clean = text_clean_line(panic, 256);

		g_clear_pointer(&target->loss, g_free);
		target->panicked = true;
		target_lose(target, clean);
	}
}

static void on_event(struct target *target, const struct record *record)
{
	const char *message = record_text(record, "message");

	target->setup.handlers->log(target->setup.context, "libvirt", message);
	target->panicked |= !strcmp(record_text(record, "what"), "crashed");
	target->rebooted |= !strcmp(record_text(record, "what"), "rebooted");
	target_lose(target, message);
}

static void on_error(struct target *target, const struct record *record)
{
	set_text(&target->error, record, "message");
	target->setup.handlers->log(target->setup.context, "libvirt", target->error);
}

static void on_tried(struct target *target, const struct record *record)
{
	set_text(&target->ways_tried, record, "message");
}

static void on_left(struct target *target, const struct record *record)
{
	set_text(&target->leftover, record, "message");
}

static void on_dumped(struct target *target, const struct record *record)
{
	target->dumped = true;
}

static void on_gone(struct target *target, const struct record *record)
{
	target->gone = true;
}

void vm_take_line(void *target, char *line, size_t length)
{
	static const struct {
		const char *tag;
		void (*handle)(struct target *target, const struct record *record);
	} handlers[] = {
		{ "DOMAIN", on_domain }, { "DEVICE", on_device }, { "FACT", on_fact },
		{ "LOG", on_log },	 { "EVENT", on_event },	  { "ERROR", on_error },
		{ "TRIED", on_tried },	 { "DUMPED", on_dumped }, { "GONE", on_gone },
		{ "LEFT", on_left },
	};
	struct record record;

	if (record_parse(&record, line))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(handlers); i++)
		if (record_is(&record, handlers[i].tag))
			handlers[i].handle(target, &record);
}
