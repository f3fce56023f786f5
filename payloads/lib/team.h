/* What the processes of a case share, through files in its working folder. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define TEAM_MAX 64
#define TEAM_SLOT_BYTES 128

/* Maps the file @name, which starts as zeroes. */
void *shared_file(const char *name, size_t bytes);

/* Waits until @size processes of this payload have joined. Returns this one's rank, from 0. */
uint32_t team_join(uint32_t size);
/* Waits until every member has called it as often as this one. */
void team_meet(void);
/* TEAM_SLOT_BYTES for what member @rank has to tell the others. */
void *team_slot(uint32_t rank);
