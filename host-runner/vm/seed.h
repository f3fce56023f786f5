/* The CIDATA disk, from which cloud-init installs the agent in a guest's overlay. */
#pragma once

#include "host-runner/base/base.h"

#define SEED_VOLUME "cidata.iso"
#define SEED_TOOL "genisoimage"

bool seed_can_be_made(void);
GBytes *seed_make(const char *instance, GError **error);
