/* This host's GPUs and vGPU types, as sysfs shows them. */
#pragma once

#include "host-runner/base/base.h"

/* Prints each with the JSON that would attach it. Returns how many GPUs there are. */
unsigned int inventory_print(void);
/* The names in a folder under sysfs, sorted; none if it cannot be read. */
PRINTF(1, 2) GPtrArray *sysfs_list(const char *format, ...);
/* The last part of a PCI device's link, such as "driver"; or NULL. */
char *pci_link(const char *address, const char *link);
