/* A packed reproducer: the agent plays the job appended to its own file, and prints the verdict. */
#pragma once

#include <stdbool.h>

bool replay_is_packed(void);
/* Returns the exit code. */
int replay(void);
