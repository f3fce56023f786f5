#include "agent/children.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/files.h"
#include "protocol/util.h"

static pid_t given_up[256];

static pid_t *find_given_up(pid_t pid)
{
	for (size_t i = 0; i < ARRAY_SIZE(given_up); i++)
		if (given_up[i] == pid)
			return &given_up[i];
	return NULL;
}

/* The parent follows the name and the state: `PID (NAME) S PARENT`. */
static pid_t parent_of(pid_t pid)
{
	char path[32], text[128];
	const char *name_end;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	name_end = strrchr(read_text(path, text, sizeof(text)), ')');
	return name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, NULL, 10) : 0;
}

void children_visit(pid_t parent, void (*visit)(pid_t pid, void *context), void *context)
{
	DIR *proc = opendir("/proc");
	const struct dirent *entry;

	if (!proc)
		return;
	while ((entry = readdir(proc))) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0 && parent_of(pid) == parent)
			visit(pid, context);
	}
	closedir(proc);
}

static void kill_child(pid_t pid, void *count)
{
	if (find_given_up(pid))
		return;
	kill(pid, SIGKILL);
	++*(size_t *)count;
}

size_t children_kill(void)
{
	siginfo_t info;
	size_t count = 0;

	if (!waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT))
		children_visit(getpid(), kill_child, &count);
	return count;
}

static void give_up(pid_t pid, void *last)
{
	pid_t *slot = find_given_up(0);

	if (find_given_up(pid) || !slot)
		return;
	*slot = *(pid_t *)last = pid;
}

pid_t children_give_up(void)
{
	pid_t last = 0;

	children_visit(getpid(), give_up, &last);
	return last;
}

void children_forget(pid_t pid)
{
	pid_t *slot = find_given_up(pid);

	if (slot)
		*slot = 0;
}
