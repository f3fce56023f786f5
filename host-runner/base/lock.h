/*
 * Locks between gpuvet processes of any user on this machine. Each is a name in the abstract socket
 * namespace, so it needs no folder and goes with its holder.
 */
#pragma once

/* Returns a descriptor to close, or -1 if the lock is held. */
int lock_take(const char *kind, const char *name);
