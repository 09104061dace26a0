/*
 * The helper's side of file_helper.h. Each channel is a stream socket with a thread of its own, so
 * a request that never returns takes only that channel with it. Nothing here parses a user's file.
 */
#pragma once

#include "tasks/proc_files.h"

#define MAX_READ_SIZE (256 << 10)

enum file_operation {
	FILE_READ_TEXT,
	FILE_OPEN,
	FILE_READ,
	FILE_CLOSE,
};

/* The path follows it. */
struct file_request {
	uint32_t operation;
	struct proc_file file;
	uint32_t path_size;
	int32_t handle;
	uint32_t size;
	uint64_t offset;
};

/* The bytes follow it. A file on our own root comes as a descriptor, and has no handle. */
struct file_answer {
	int32_t code;	/* an errno value, or 0 */
	int32_t handle; /* or -1 */
	uint32_t size, user;
	int64_t time_taken;
	struct file_facts facts;
};

/* File systems that cannot stop answering without stopping us too, and are never unmounted. */
struct root_devices {
	uint64_t numbers[3];
};

void root_devices_find(struct root_devices *devices);
bool root_devices_include(const struct root_devices *devices, uint64_t device);

struct file_server {
	struct root_devices root;
	/* In place of proc_file_open(), for a helper with privileges; or NULL. */
	int (*open)(void *context, const struct proc_file *file);
	bool (*may_read)(void *context, const struct proc_file *file);
	void *context;
};

/* Serves each channel that arrives on `control`, until that is closed. */
void file_server_run(const struct file_server *server, int control);

/* One message in two parts, with a descriptor unless `fd` is -1. */
bool channel_send(int channel, const void *head, size_t head_size, const void *body,
		  size_t body_size, int fd);
/* One recvmsg(). A descriptor that comes with the bytes goes to `fd`. */
ssize_t channel_receive(int channel, void *bytes, size_t size, int flags, int *fd);
