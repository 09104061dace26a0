#include "blackbox/pstore.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/watchdog.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/file.h"

/* Its last byte is the version of the reel's format. */
#define MAGIC "\xca\x52\xb0\x01"
#define MAGIC_SIZE 4
#define ASSUMED_SIZE (64 << 10)
/* Of a larger ring, the end is read. */
#define MAX_READ (2 << 20)
#define MAX_BLOCK_SIZE (1 << 20)
/* Each costs a checksum, so a file full of them is given up. */
#define MAX_FALSE_MAGICS 100

static uint32_t check_of(struct reader block)
{
	uint64_t digest = digest_bytes(DIGEST_START, block.next, block.left);

	return (uint32_t)(digest >> 32 ^ digest);
}

void pmsg_open(struct pmsg *pmsg, const char *root)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/sys/module/ramoops/parameters/pmsg_size", root);
	*pmsg = (struct pmsg){ .size = (size_t)MAX(file_read_number(path, 0), 0) ?: ASSUMED_SIZE };
	snprintf(path, sizeof(path), "%s/dev/pmsg0", root);
	pmsg->fd = open(path, O_WRONLY | O_CLOEXEC);
	pmsg->cause = pmsg->fd < 0 ? errno : 0;
}

void pmsg_close(struct pmsg *pmsg)
{
	closep(&pmsg->fd);
	pmsg->fd = -1;
	buffer_free(&pmsg->frame);
}

void pmsg_write(struct pmsg *pmsg, struct reader block)
{
	struct buffer *frame = &pmsg->frame;

	if (pmsg->fd < 0 || !block.left)
		return;
	frame->count = 0;
	frame->failed = false;
	buffer_bytes(frame, MAGIC, MAGIC_SIZE);
	buffer_integer(frame, block.left, 4);
	buffer_integer(frame, check_of(block), 4);
	buffer_bytes(frame, block.next, block.left);
	/* One write, so that no other program's bytes come between. */
	if (frame->failed || write(pmsg->fd, frame->items, frame->count) >= 0)
		return;
	pmsg->cause = errno;
	pmsg_close(pmsg);
}

void pmsg_find_blocks(struct reader bytes, struct buffer *blocks)
{
	for (unsigned false_magics = 0; bytes.left && false_magics < MAX_FALSE_MAGICS;) {
		const uint8_t *magic = memmem(bytes.next, bytes.left, MAGIC, MAGIC_SIZE);

		if (!magic)
			return;
		reader_bytes(&bytes, (size_t)(magic - bytes.next) + MAGIC_SIZE);

		struct reader rest = bytes;
		uint32_t size = reader_u32(&rest), check = reader_u32(&rest);
		struct reader block = reader_part(&rest, size);

		if (block.failed || size > MAX_BLOCK_SIZE || check != check_of(block)) {
			false_magics++;
			continue;
		}
		buffer_blob(blocks, block.next, block.left);
		bytes = rest;
	}
}

static void visit_files(const char *root, const char *pattern,
			void (*visit)(struct remains *, int fd, const struct stat *),
			struct remains *remains)
{
	char whole[PATH_MAX];
	struct stat status;
	glob_t found;

	snprintf(whole, sizeof(whole), "%s%s", root, pattern);
	if (glob(whole, 0, NULL, &found) != 0)
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		CLEANUP(closep) int fd = file_open_regular(found.gl_pathv[i]);

		if (fd >= 0 && fstat(fd, &status) == 0)
			visit(remains, fd, &status);
	}
	globfree(&found);
}

static void read_pmsg(struct remains *remains, int fd, const struct stat *status)
{
	size_t size = (size_t)MIN(status->st_size, MAX_READ);
	uint8_t *bytes = buffer_extend(&remains->pmsg, size);
	ssize_t got = bytes ? file_read_at(fd, (uint64_t)status->st_size - size, bytes, size) : 0;

	if (bytes)
		remains->pmsg.count -= size - (size_t)MAX(got, 0);
}

/* pstore dates a kernel log by the moment of the crash. */
static void read_kernel_log(struct remains *remains, int fd, const struct stat *status)
{
	char start[6];

	if (file_read_at(fd, 0, start, sizeof(start)) == sizeof(start) &&
	    !memcmp(start, "Panic#", sizeof(start)))
		remains->panicked_at = MAX(remains->panicked_at, timespec_ns(status->st_mtim));
}

static void read_boot_status(struct remains *remains, int fd, UNUSED const struct stat *status)
{
	char number[16] = "";

	file_read_at(fd, 0, number, sizeof(number) - 1);
	if (strtoul(number, NULL, 0) & WDIOF_CARDRESET)
		remains->was_watchdog = true;
}

void remains_read(struct remains *remains, const char *root)
{
	*remains = (struct remains){ 0 };
	visit_files(root, "/sys/fs/pstore/pmsg-*", read_pmsg, remains);
	remains->is_archived = !remains->pmsg.count;
	if (remains->is_archived)
		visit_files(root, "/var/lib/systemd/pstore/pmsg-*", read_pmsg, remains);
	visit_files(root, "/sys/fs/pstore/dmesg-*", read_kernel_log, remains);
	visit_files(root, "/sys/class/watchdog/*/bootstatus", read_boot_status, remains);
}
