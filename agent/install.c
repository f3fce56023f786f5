#include "agent/install.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agent/files.h"

#define PROGRAM "/usr/local/sbin/gpuvet-agent"
#define UNIT "/etc/systemd/system/gpuvet-agent.service"

static const char unit[] = "[Unit]\n"
			   "Description=gpuvet guest agent\n"
			   "After=nvidia-persistenced.service nvidia-gridd.service\n"
			   "\n"
			   "[Service]\n"
			   "ExecStart=" PROGRAM "\n"
			   "Restart=on-failure\n"
			   "\n"
			   "[Install]\n"
			   "WantedBy=multi-user.target\n";

/* Through a new name, since the old file may be running. */
static int put_file(const char *path, const void *bytes, size_t length, mode_t mode)
{
	char partial[128];
	int fd, error;

	snprintf(partial, sizeof(partial), "%s.new", path);
	fd = open(partial, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
	error = fd < 0 ? -errno : write_all(fd, bytes, length);
	if (!error && (fsync(fd) || rename(partial, path)))
		error = -errno;
	close_fd(&fd);
	if (error)
		fprintf(stderr, "gpuvet-agent: cannot write %s: %s\n", path, strerror(-error));
	else
		printf("Wrote %s\n", path);
	return error;
}

int install(void)
{
	size_t length;
	const char *self = map_self(&length);

	if (!self) {
		perror("gpuvet-agent: cannot read /proc/self/exe");
		return 1;
	}
	if (put_file(PROGRAM, self, length, 0755))
		return 1;
	if (access("/etc/systemd/system", F_OK)) {
		printf("This guest has no systemd. Have its init run: " PROGRAM " start\n");
		return 0;
	}
	if (put_file(UNIT, unit, strlen(unit), 0644))
		return 1;
	fflush(stdout);
	/* In a chroot systemd is not running, and the unit can only be enabled. */
	execlp("systemctl", "systemctl", "enable", "gpuvet-agent.service", "--no-block",
	       access("/run/systemd/system", F_OK) ? NULL : "--now", NULL);
	perror("gpuvet-agent: cannot run systemctl");
	return 1;
}
