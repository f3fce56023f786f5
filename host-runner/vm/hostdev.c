/* GPUs in a domain's XML. */
#include "host-runner/vm/blueprint.h"
#include "host-runner/vm/gpu.h"

#define HOSTDEVS "devices/hostdev[@type='pci' or @type='mdev']"
#define OVMF_WINDOW (32 * GIB)
#define UNKNOWN_BARS (64 * GIB)

static void add_device(xmlNode *devices, const struct gpu *gpu)
{
	g_auto(GStrv) parts = g_strsplit_set(gpu->pci ?: "", ":.", 0);

	if (gpu->mdev)
		xml_add(devices,
			"<hostdev mode='subsystem' type='mdev' model='vfio-pci' display='off'>"
			"<source><address uuid='%s'/></source></hostdev>",
			gpu->mdev);
	else
		xml_add(devices,
			"<hostdev mode='subsystem' type='pci' managed='%s'><source>"
			"<address domain='0x%s' bus='0x%s' slot='0x%s' function='0x%s'/>"
			"</source></hostdev>",
			gpu->managed && !gpu->vgpu_type ? "yes" : "no", parts[0], parts[1],
			parts[2], parts[3]);
}

/* A large BAR needs the host's address width, and under OVMF a window that it fits in, aligned. */
static void make_room(struct blueprint *blueprint, uint64_t bars)
{
	xmlNode *cpu =
		xml_find(blueprint->root, "cpu[@mode='host-passthrough' and not(maxphysaddr)]");
	g_autofree char *window = NULL;
	uint64_t size = OVMF_WINDOW;

	if (cpu)
		xml_add(cpu, "<maxphysaddr mode='passthrough'/>");
	while (size < bars + bars / 2)
		size *= 2;
	if (size == OVMF_WINDOW || !xml_find(blueprint->root, "os/nvram") ||
	    xml_find(blueprint->root, "qemu:commandline/*[contains(@value, 'X-PciMmio64Mb')]"))
		return;
	window = g_strdup_printf("name=opt/ovmf/X-PciMmio64Mb,string=%lu", size / MIB);
	blueprint_add_argument(blueprint, "-fw_cfg");
	blueprint_add_argument(blueprint, window);
}

void hostdevs_add(struct blueprint *blueprint)
{
	bool remote = blueprint->connection && connection_is_remote(blueprint->connection);
	uint64_t bars = 0;

	if (!blueprint->guest->gpus->len)
		return;
	xml_remove(blueprint->root, HOSTDEVS);
	FOR_EACH(const struct gpu, gpu, blueprint->guest->gpus) {
		add_device(blueprint->devices, gpu);
		bars += (remote ? 0 : gpu_bar_size(gpu)) ?: UNKNOWN_BARS;
	}
	make_room(blueprint, bars);
}

static unsigned int number(xmlNode *address, const char *attribute)
{
	g_autofree char *text = xml_text(address, attribute);

	return g_ascii_strtoull(text ?: "0", NULL, 0);
}

GPtrArray *hostdevs_list(xmlNode *root)
{
	g_autoptr(GPtrArray) addresses = xml_all(root, HOSTDEVS "/source/address");
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

	FOR_EACH(xmlNode, address, addresses)
		g_ptr_array_add(names, xml_text(address, "@uuid")
					       ?: g_strdup_printf("%04x:%02x:%02x.%x",
								  number(address, "@domain"),
								  number(address, "@bus"),
								  number(address, "@slot"),
								  number(address, "@function")));
	return names;
}
