/* The domain that a guest file comes to, and the volumes that it needs. Making one changes nothing.
 */
#pragma once

#include "host-runner/config/guest.h"
#include "host-runner/vm/connection.h"
#include "host-runner/vm/xml.h"
#include "protocol/frame.h"

#define CHANNEL_XML "<channel type='unix'><target type='virtio' name='" CHANNEL_NAME "'/></channel>"
#define CHANNEL_PATH "devices/channel[target/@name='" CHANNEL_NAME "']"
#define QEMU_AGENT_NAME "org.qemu.guest_agent.0"
#define QEMU_AGENT_PATH "devices/channel[target/@name='" QEMU_AGENT_NAME "']"

struct volume {
	enum {
		VOLUME_OVERLAY, /* over @source, on the daemon's machine */
		VOLUME_COPY,	/* of @source, on ours */
		VOLUME_SEED,	/* for cloud-init */
	} kind;
	char *name, *source, *format;
};

struct blueprint {
	/* Given. */
	const struct guest *guest;
	const char *name, *pool;
	virConnect *connection; /* NULL in a dry run that needs none */
	/* Made. */
	xmlDoc *document;
	xmlNode *root, *devices;
	GPtrArray *volumes;
};

bool blueprint_make(struct blueprint *blueprint, GError **error);
/* Adds a volume, and returns the path that it will have. */
char *blueprint_add_volume(struct blueprint *blueprint, struct volume volume);
void blueprint_add_argument(struct blueprint *blueprint, const char *argument);
/* Whether the guest file lets the agent in by @way. */
bool guest_allows(const struct guest *guest, const char *way);

/* In template.c. */
xmlDoc *domain_describe(virDomain *domain, unsigned int flags, GError **error);
xmlDoc *template_load(const struct blueprint *blueprint, GError **error);
/* Makes the user's domain a copy that shares nothing writable with it. */
bool template_detach(struct blueprint *blueprint, GError **error);

/* In hostdev.c. */
void hostdevs_add(struct blueprint *blueprint);
/* The PCI addresses and mdev UUIDs that a domain holds. */
GPtrArray *hostdevs_list(xmlNode *root);
