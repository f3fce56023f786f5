#include "host-runner/vm/blueprint.h"

#include <stdio.h>
#include <string.h>

#include "host-runner/vm/seed.h"

#define DEFAULT_MEMORY (4 * GIB)
#define DEFAULT_VCPUS 2

bool guest_allows(const struct guest *guest, const char *way)
{
	return !guest->agent || !strcmp(guest->agent, "auto") || !strcmp(guest->agent, way);
}

char *blueprint_add_volume(struct blueprint *blueprint, struct volume volume)
{
	volume.name = g_strdup(volume.name);
	volume.source = g_strdup(volume.source);
	volume.format = g_strdup(volume.format);
	g_ptr_array_add(blueprint->volumes, g_memdup2(&volume, sizeof(volume)));
	return g_build_filename(blueprint->pool, volume.name, NULL);
}

void blueprint_add_argument(struct blueprint *blueprint, const char *argument)
{
	xmlNode *root = blueprint->root;
	xmlNs *space = xmlSearchNsByHref(root->doc, root, BAD_CAST QEMU_NAMESPACE)
			       ?: xmlNewNs(root, BAD_CAST QEMU_NAMESPACE, BAD_CAST "qemu");
	xmlNode *line = xml_find(root, "qemu:commandline")
				?: xmlNewChild(root, space, BAD_CAST "commandline", NULL);

	xml_set(xmlNewChild(line, space, BAD_CAST "arg", NULL), "value", argument);
}

/* A file that only the daemon can read is known by its name. */
static const char *disk_format(const struct guest *guest, GError **error)
{
	FILE *file = guest->format ? NULL : fopen(guest->disk, "rbe");
	char magic[4] = { 0 };

	if (guest->format)
		return guest->format;
	if (file) {
		bool whole = fread(magic, sizeof(magic), 1, file);

		fclose(file);
		return whole && !memcmp(magic, "QFI\xfb", sizeof(magic)) ? "qcow2" : "raw";
	}
	if (g_str_has_suffix(guest->disk, ".qcow2"))
		return "qcow2";
	g_set_error(error, GPUVET_ERROR, 0, "cannot read %s to tell its format; give \"format\"",
		    guest->disk);
	return NULL;
}

/* A guest without a template of its own starts from this one. */
static xmlDoc *plain_template(const struct guest *guest, GError **error)
{
	const char *format = guest->disk ? disk_format(guest, error) : "";
	xmlDoc *document = format ? xml_parse("<domain/>", "", error) : NULL;
	xmlNode *root = xmlDocGetRootElement(document), *os, *devices;

	if (!document)
		return NULL;
	xml_add(root, "<name/>");
	xml_add(root, "<title/>");
	xml_add(root, "<memory unit='KiB'>%lu</memory>", DEFAULT_MEMORY / KIB);
	xml_add(root, "<vcpu>%d</vcpu>", DEFAULT_VCPUS);
	os = xml_add(root, "<os><type arch='x86_64' machine='%s'>hvm</type></os>",
		     guest->machine ?: "q35");
	if (!g_strcmp0(guest->firmware, "efi")) {
		/* Secure Boot would refuse the drivers that people build themselves. */
		xml_set(os, "firmware", "efi");
		xml_add(os, "<firmware><feature enabled='no' name='secure-boot'/></firmware>");
	}
	xml_add(root, "<features><acpi/><apic/></features>");
	xml_add(root, "<cpu mode='host-passthrough'/>");
	devices = xml_add(root, "<devices><controller type='usb' model='none'/>"
				"<memballoon model='none'/></devices>");
	if (guest->disk) {
		xml_add(devices,
			"<disk type='file' device='disk'><driver name='qemu' type='%s'/>"
			"<source file='%s'/><target dev='vda' bus='virtio'/></disk>",
			format, guest->disk);
		/* Some boot loaders wait for ever for a screen, and first boots for entropy. */
		xml_add(devices, "<video><model type='vga'/></video>");
		xml_add(devices,
			"<rng model='virtio'><backend model='random'>/dev/urandom</backend></rng>");
	}
	return document;
}

static void choose_accelerator(struct blueprint *blueprint)
{
	const char *accel = blueprint->guest->accel;
	bool kvm;

	if (!accel && xml_find(blueprint->root, "@type"))
		return;
	kvm = !accel || !strcmp(accel, "auto")
		      ? !blueprint->connection || connection_has_kvm(blueprint->connection)
		      : !strcmp(accel, "kvm");
	xml_set(blueprint->root, "type", kvm ? "kvm" : "qemu");
	/* With ERMS the guest copies memory by bytes, which an emulator does one at a time. */
	if (!kvm && xml_find(blueprint->root, "cpu[@mode='host-passthrough']"))
		xml_put(blueprint->root,
			"<cpu mode='maximum'><feature policy='disable' name='erms'/></cpu>");
}

/* The daemon may be unable to read our files, or be on another machine; so it gets copies. */
static void add_copy(struct blueprint *blueprint, const char *element, const char *source)
{
	g_autofree char *path =
		source ? blueprint_add_volume(
				 blueprint,
				 (struct volume){ VOLUME_COPY, (char *)element, (char *)source })
		       : NULL;

	if (path)
		xml_put(xml_child(blueprint->root, "os"), "<%s>%s</%s>", element, path, element);
}

static void add_network(xmlNode *devices, const char *network)
{
	xml_remove(devices, "interface");
	if (!strcmp(network, "user"))
		xml_add(devices, "<interface type='user'><model type='virtio'/></interface>");
	else
		xml_add(devices,
			"<interface type='network'><source network='%s'/><model type='virtio'/></interface>",
			network);
}

static void apply_settings(struct blueprint *blueprint)
{
	const struct guest *guest = blueprint->guest;

	if (guest->memory || guest->vcpus)
		xml_remove(blueprint->root, "cpu/numa|numatune/memnode|maxMemory");
	if (guest->memory) {
		xml_remove(blueprint->root, "currentMemory");
		xml_put(blueprint->root, "<memory unit='KiB'>%lu</memory>", guest->memory / KIB);
	}
	if (guest->vcpus) {
		xml_remove(blueprint->root, "cpu/topology|vcpus|cputune/vcpupin");
		xml_put(blueprint->root, "<vcpu>%lu</vcpu>", guest->vcpus);
	}
	add_copy(blueprint, "kernel", guest->kernel);
	add_copy(blueprint, "initrd", guest->initrd);
	if (guest->kernel)
		xml_put(xml_child(blueprint->root, "os"), "<cmdline>%s</cmdline>",
			guest->cmdline
				?: guest->disk ? "console=ttyS0 root=/dev/vda"
					       : "console=ttyS0");
	if (guest->emulator)
		xml_put(blueprint->devices, "<emulator>%s</emulator>", guest->emulator);
	if (guest->network)
		add_network(blueprint->devices, guest->network);
	FOR_EACH(const char, argument, guest->qemu_args)
		blueprint_add_argument(blueprint, argument);
}

/* The channel, the console, and a panic that is told and leaves the guest to be looked at. */
static void add_instruments(struct blueprint *blueprint)
{
	xmlNode *root = blueprint->root;

	xml_put(root, "<on_poweroff>destroy</on_poweroff>");
	xml_put(root, "<on_reboot>restart</on_reboot>");
	xml_put(root, "<on_crash>preserve</on_crash>");
	xml_child(xml_child(root, "features"), "acpi");
	xml_remove(root, CHANNEL_PATH "|devices/console[not(target/@type='virtio')]");
	xml_put(blueprint->devices, "<serial type='pty'/>");
	xml_add(blueprint->devices, CHANNEL_XML);
	if (!xml_find(blueprint->devices, "panic[not(@model) or @model='isa']"))
		xml_add(blueprint->devices, "<panic model='isa'/>");
}

static void add_ways_in(struct blueprint *blueprint)
{
	g_autofree char *seed = NULL;

	if (guest_allows(blueprint->guest, "qemu-guest-agent") &&
	    !xml_find(blueprint->root, QEMU_AGENT_PATH))
		xml_add(blueprint->devices,
			"<channel type='unix'><target type='virtio' name='" QEMU_AGENT_NAME
			"'/></channel>");
	if (!guest_allows(blueprint->guest, "cloud-init") || !seed_can_be_made() ||
	    !xml_find(blueprint->devices, "disk"))
		return;
	seed = blueprint_add_volume(blueprint, (struct volume){ VOLUME_SEED, (char *)SEED_VOLUME });
	xml_add(blueprint->devices,
		"<disk type='file' device='disk'><driver name='qemu' type='raw'/><source file='%s'/>"
		"<target dev='vdzz' bus='virtio'/><readonly/></disk>",
		seed);
}

bool blueprint_make(struct blueprint *blueprint, GError **error)
{
	const struct guest *guest = blueprint->guest;

	blueprint->document = guest->xml || guest->domain ? template_load(blueprint, error)
							  : plain_template(guest, error);
	if (!blueprint->document)
		return false;
	blueprint->root = xmlDocGetRootElement(blueprint->document);
	blueprint->devices = xml_child(blueprint->root, "devices");
	blueprint->volumes = g_ptr_array_new();
	if (!template_detach(blueprint, error))
		return false;
	choose_accelerator(blueprint);
	apply_settings(blueprint);
	add_instruments(blueprint);
	add_ways_in(blueprint);
	hostdevs_add(blueprint);
	return true;
}
