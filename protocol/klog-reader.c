/* /dev/kmsg gives `LEVEL,SEQUENCE,TIME,FLAGS;message`, then lines that start with a space. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "protocol/klog.h"

int klog_open(struct klog_reader *reader, bool backlog)
{
	const char *fifo = getenv(KLOG_PATH_ENV);

	/* A FIFO that is also open for writing never reports a hang-up. */
	*reader = (struct klog_reader){
		.fd = open(fifo ?: "/dev/kmsg",
			   (fifo ? O_RDWR : O_RDONLY) | O_NONBLOCK | O_CLOEXEC),
	};
	if (reader->fd < 0)
		return -errno;
	if (!backlog)
		lseek(reader->fd, 0, SEEK_END);
	return 0;
}

static char *next_line(struct klog_reader *reader)
{
	char *line;

	while (reader->start >= reader->end) {
		ssize_t length = read(reader->fd, reader->buffer, sizeof(reader->buffer) - 1);

		if (length < 0 && errno == EPIPE)
			continue; /* overwritten: the sequence numbers will tell how many */
		if (length <= 0)
			return NULL;
		reader->buffer[length] = '\0';
		reader->start = 0;
		reader->end = length;
	}
	line = reader->buffer + reader->start;
	reader->start += strcspn(line, "\n");
	reader->buffer[reader->start++] = '\0';
	return line;
}

const char *klog_read(struct klog_reader *reader, uint64_t *lost)
{
	char *line;

	while ((line = next_line(reader))) {
		const char *comma = strchr(line, ','), *message = strchr(line, ';');
		uint64_t sequence;

		if (*line == ' ' || !comma || !message)
			continue;
		sequence = strtoull(comma + 1, NULL, 10);
		if (reader->next_sequence && sequence > reader->next_sequence)
			*lost += sequence - reader->next_sequence;
		reader->next_sequence = sequence + 1;
		return message + 1;
	}
	return NULL;
}
