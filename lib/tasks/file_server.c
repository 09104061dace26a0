#include "tasks/file_server.h"

#include <limits.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "tasks/proc_maps.h"

#define THREAD_STACK_SIZE (128 << 10)
/* Those that wait for a dead mount stay until it answers. */
#define MAX_THREADS 64

union descriptor_room {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

bool channel_send(int channel, const void *head, size_t head_size, const void *body,
		  size_t body_size, int fd)
{
	struct iovec parts[] = { { (void *)head, head_size }, { (void *)body, body_size } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = ARRAY_SIZE(parts) };
	union descriptor_room room = { .bytes = { 0 } };

	if (fd >= 0) {
		room.header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(fd)),
						.cmsg_level = SOL_SOCKET,
						.cmsg_type = SCM_RIGHTS };
		memcpy(CMSG_DATA(&room.header), &fd, sizeof(fd));
		message.msg_control = &room;
		message.msg_controllen = sizeof(room);
	}

	ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(channel, &message, MSG_NOSIGNAL));

	return sent == (ssize_t)(head_size + body_size);
}

ssize_t channel_receive(int channel, void *bytes, size_t size, int flags, int *fd)
{
	union descriptor_room room;
	struct iovec part = { bytes, size };
	struct msghdr message = { .msg_iov = &part,
				  .msg_iovlen = 1,
				  .msg_control = &room,
				  .msg_controllen = sizeof(room) };
	ssize_t got = TEMP_FAILURE_RETRY(recvmsg(channel, &message, flags | MSG_CMSG_CLOEXEC));
	const struct cmsghdr *header = got > 0 ? CMSG_FIRSTHDR(&message) : NULL;

	if (header && header->cmsg_type == SCM_RIGHTS && header->cmsg_len == CMSG_LEN(sizeof(*fd)))
		memcpy(fd, CMSG_DATA(header), sizeof(*fd));
	return got;
}

void root_devices_find(struct root_devices *devices)
{
	static const char in_our_file[] = "";
	struct file_key mapped;
	struct stat status;

	*devices = (struct root_devices){ 0 };
	if (stat("/", &status) == 0)
		devices->numbers[0] = status.st_dev;
	/* On an overlay, these are two more numbers. */
	if (stat("/proc/self/exe", &status) == 0)
		devices->numbers[1] = status.st_dev;
	if (maps_find_own(in_our_file, &mapped))
		devices->numbers[2] = mapped.device;
}

bool root_devices_include(const struct root_devices *devices, uint64_t device)
{
	for (size_t i = 0; device && i < ARRAY_SIZE(devices->numbers); i++)
		if (devices->numbers[i] == device)
			return true;
	return false;
}

struct reply {
	struct file_answer answer;
	struct buffer body;
	int fd; /* to pass on, or -1 */
};

static bool serve_open(const struct file_server *server, const struct proc_file *file,
		       struct reply *reply)
{
	CLEANUP(closep)
	int fd = server->open ? server->open(server->context, file) : proc_file_open(file);
	struct file_facts *facts = &reply->answer.facts;

	if (fd < 0 || !proc_file_examine(fd, file, facts))
		return false;
	if (file->kind == PROC_MAPPED_FILE)
		proc_file_true_path(fd, &reply->body);
	facts->is_on_root = root_devices_include(&server->root, facts->device);
	if (facts->is_on_root)
		reply->fd = take_fd(&fd);
	else
		reply->answer.handle = take_fd(&fd);
	return true;
}

static bool serve_read(const struct file_request *request, struct buffer *body)
{
	size_t size = MIN(request->size, MAX_READ_SIZE);
	uint8_t *room = buffer_extend(body, size);
	ssize_t got = room ? file_read_at(request->handle, request->offset, room, size) : -1;

	body->count = (size_t)MAX(got, 0);
	return got >= 0;
}

static bool serve(const struct file_server *server, const struct file_request *request,
		  struct reply *reply)
{
	switch (request->operation) {
	case FILE_READ_TEXT:
		if (server->may_read && !server->may_read(server->context, &request->file))
			return false;
		return proc_file_read_text(&request->file, &reply->body, &reply->answer.user);
	case FILE_OPEN:
		return serve_open(server, &request->file, reply);
	case FILE_READ:
		return serve_read(request, &reply->body);
	default:
		return close(request->handle) == 0;
	}
}

static bool receive_all(int channel, void *bytes, size_t size)
{
	return !size ||
	       TEMP_FAILURE_RETRY(recv(channel, bytes, size, MSG_WAITALL)) == (ssize_t)size;
}

static bool serve_next(const struct file_server *server, int channel)
{
	struct reply reply = { .answer.handle = -1, .fd = -1 };
	struct file_request request;
	char path[PATH_MAX];

	if (!receive_all(channel, &request, sizeof(request)) || request.path_size >= sizeof(path))
		return false;
	if (!receive_all(channel, path, request.path_size))
		return false;
	path[request.path_size] = 0;
	request.file.path = path;

	int64_t start = clock_ns(CLOCK_MONOTONIC);

	errno = 0;
	if (!serve(server, &request, &reply)) {
		reply.answer.code = errno ?: EIO;
		reply.body.count = 0;
	}
	reply.answer.size = (uint32_t)reply.body.count;
	reply.answer.time_taken = clock_ns(CLOCK_MONOTONIC) - start;

	bool is_sent = channel_send(channel, &reply.answer, sizeof(reply.answer), reply.body.items,
				    reply.body.count, reply.fd);

	buffer_free(&reply.body);
	closep(&reply.fd);
	if (!is_sent)
		closep(&reply.answer.handle);
	return is_sent;
}

struct worker {
	const struct file_server *server;
	int channel; /* -1 while the place is free */
};

static void *work(void *context)
{
	struct worker *worker = context;

	while (serve_next(worker->server, worker->channel))
		;
	close(worker->channel);
	__atomic_store_n(&worker->channel, -1, __ATOMIC_RELEASE);
	return NULL;
}

/* Takes over `channel`. */
static void start_worker(struct worker workers[MAX_THREADS], const pthread_attr_t *attributes,
			 int channel)
{
	pthread_t thread;

	for (struct worker *worker = workers; worker < workers + MAX_THREADS; worker++) {
		if (__atomic_load_n(&worker->channel, __ATOMIC_ACQUIRE) >= 0)
			continue;
		worker->channel = channel;
		if (pthread_create(&thread, attributes, work, worker) == 0)
			return;
		worker->channel = -1;
		break;
	}
	close(channel);
}

void file_server_run(const struct file_server *server, int control)
{
	/* Not on the stack: the threads outlive this call. */
	static struct worker workers[MAX_THREADS];
	pthread_attr_t attributes;
	char byte;

	for (size_t i = 0; i < MAX_THREADS; i++)
		workers[i] = (struct worker){ server, -1 };
	file_reserve_descriptors();
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, MAX(THREAD_STACK_SIZE, (size_t)PTHREAD_STACK_MIN));
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	for (int channel = -1; channel_receive(control, &byte, 1, 0, &channel) > 0; channel = -1)
		if (channel >= 0)
			start_worker(workers, &attributes, channel);
}
