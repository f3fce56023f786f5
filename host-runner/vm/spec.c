#include "host-runner/vm/spec.h"

#include "protocol/record.h"

static void take_guest(struct spec *spec, const struct record *record)
{
	struct guest *guest = &spec->guest;

#define TEXT(key) (guest->key = record_text_or_null(record, #key))
	TEXT(name);
	TEXT(uri);
	TEXT(disk);
	TEXT(format);
	TEXT(kernel);
	TEXT(initrd);
	TEXT(cmdline);
	TEXT(xml);
	TEXT(domain);
	TEXT(firmware);
	TEXT(machine);
	TEXT(accel);
	TEXT(agent);
	TEXT(emulator);
	TEXT(network);
	guest->memory = record_u64(record, "memory");
	guest->vcpus = record_u64(record, "vcpus");
	guest->shutdown_timeout_ms = record_u64(record, "shutdown_ms");
	spec->may_keep = record_u64(record, "may_keep");
	spec->borrow_only = record_u64(record, "borrow_only");
}

static void take_gpu(struct spec *spec, const struct record *record)
{
	const struct gpu gpu = { record_text_or_null(record, "pci"),
				 record_text_or_null(record, "mdev"),
				 record_text_or_null(record, "mdev_type"),
				 record_text_or_null(record, "vgpu_type"),
				 record_u64(record, "managed") };

	g_ptr_array_add(spec->guest.gpus, g_memdup2(&gpu, sizeof(gpu)));
}

void spec_parse(struct spec *spec, char **arguments)
{
	struct record record;

	spec->guest.gpus = g_ptr_array_new();
	spec->guest.qemu_args = g_ptr_array_new();
	spec->names = g_ptr_array_new();
	for (; *arguments; arguments++) {
		if (record_parse(&record, *arguments))
			continue;
		if (record_is(&record, "GUEST"))
			take_guest(spec, &record);
		else if (record_is(&record, "GPU"))
			take_gpu(spec, &record);
		else if (record_is(&record, "QEMU_ARG"))
			g_ptr_array_add(spec->guest.qemu_args,
					(char *)record_text(&record, "value"));
		else if (record_is(&record, "NAME"))
			g_ptr_array_add(spec->names, (char *)record_text(&record, "value"));
		else if (record_is(&record, "KEPT"))
			spec->kept = true;
	}
}
