/* NVML, the library behind nvidia-smi. It can hang, so its calls are in the recorder too. */
#pragma once

#include <stdbool.h>

/* Returns whether NVML is there and knows the device. It is not loaded for a device off PCI. */
bool nvml_open(void);
/* Reports GSP firmware, virtualization mode and licence state, each perhaps as "not read". */
void nvml_report_facts(void);
/* Asks what a monitoring tool would. A query that has worked before must work again. */
void nvml_poll(void);
