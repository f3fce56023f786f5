#include "agent/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

char *read_text(const char *path, char *out, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? 0 : read(fd, out, size - 1);

	if (length > 0 && out[length - 1] == '\n')
		length--;
	out[length > 0 ? length : 0] = '\0';
	close_fd(&fd);
	return out;
}

int write_all(int fd, const void *bytes, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t written = write(fd, (const char *)bytes + done, length - done);

		if (written < 0)
			return -errno;
		done += written;
	}
	return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	remove(path);
	return 0;
}

/* Only root can empty a read-only folder. */
static int unlock_folder(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	if ((type == FTW_D || type == FTW_DNR) && (status->st_mode & S_IRWXU) != S_IRWXU &&
	    !chmod(path, S_IRWXU) && type == FTW_DNR)
		remove_tree(path);
	return 0;
}

void remove_tree(const char *path)
{
	nftw(path, unlock_folder, 16, FTW_PHYS | FTW_MOUNT);
	nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

const char *map_self(size_t *length)
{
	int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	void *bytes;

	if (fd < 0)
		return NULL;
	*length = lseek(fd, 0, SEEK_END);
	bytes = mmap(NULL, *length, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	return bytes == MAP_FAILED ? NULL : bytes;
}

void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}
