/* `gpuvet-agent install`: makes the agent start at every boot of this guest. */
#pragma once

/* Returns the exit code. */
int install(void);
