#include "tasks/file_helper.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/sockios.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "tasks/file_server.h"

/* Within what the rings hold. */
#define PATIENCE (100 * MILLISECOND)
/* How often that is waited for a helper that is only short of CPU time. */
#define WAITS_WHILE_STARVED 20
#define MAX_STALLS 16
/* So that one user's mounts cannot take all the places. */
#define MAX_STALLS_OF_A_USER 2
#define END_WAIT_MS 100

/* A request that has not been answered, on a channel that is not used again. */
struct stall {
	int channel;
	uint64_t device; /* 0 where only the process is to blame */
	uint32_t pid, user;
	bool is_of_helper; /* it did not even take the request */
};

struct file_helper {
	struct file_access access;
	struct root_devices root;
	pid_t pid; /* 0 once it has been reaped */
	int control, channel;
	struct stall stalls[MAX_STALLS];
	size_t stall_count;
	int64_t time_taken;
	uint32_t timeouts;
};

static bool open_channel(struct file_helper *helper)
{
	struct timeval patience = { .tv_usec = PATIENCE / 1000 };
	int pair[2];

	if (helper->channel >= 0)
		return true;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
		return false;

	CLEANUP(closep) int ours = pair[0];
	CLEANUP(closep) int theirs = pair[1];

	if (setsockopt(ours, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) < 0)
		return false;
	if (!channel_send(helper->control, "", 1, NULL, 0, theirs))
		return false;
	helper->channel = take_fd(&ours);
	return true;
}

static struct stall stall_of(const struct file_helper *helper, const struct proc_file *file)
{
	struct stall stall = { .pid = file->pid, .user = file->user };

	/* A path to a file on the root may lead through any mount of that process. */
	if (!root_devices_include(&helper->root, file->key.device))
		stall.device = file->key.device;
	return stall;
}

static void end_stall(struct file_helper *helper, size_t index)
{
	close(helper->stalls[index].channel);
	helper->stall_count--;
	memmove(helper->stalls + index, helper->stalls + index + 1,
		(helper->stall_count - index) * sizeof(*helper->stalls));
}

/* A file that was opened too late is closed again, on the same channel. */
static bool has_recovered(const struct stall *stall)
{
	CLEANUP(closep) int fd = -1;
	struct file_answer answer;
	ssize_t got = channel_receive(stall->channel, &answer, sizeof(answer), MSG_DONTWAIT, &fd);

	if (got == sizeof(answer) && answer.handle >= 0) {
		struct file_request request = { .operation = FILE_CLOSE, .handle = answer.handle };

		channel_send(stall->channel, &request, sizeof(request), NULL, 0, -1);
	}
	return got >= 0 || errno != EAGAIN;
}

static void end_answered_stalls(struct file_helper *helper)
{
	for (size_t i = helper->stall_count; i--;)
		if (has_recovered(&helper->stalls[i]))
			end_stall(helper, i);
}

static bool would_stall(const struct file_helper *helper, const struct file_request *request)
{
	struct stall wanted = stall_of(helper, &request->file);
	size_t of_user = 0;

	for (const struct stall *stall = helper->stalls;
	     stall < helper->stalls + helper->stall_count; stall++) {
		if (stall->is_of_helper)
			return true;
		/* Whatever else happens, no file stays open. */
		if (request->operation == FILE_CLOSE)
			continue;
		if (stall->device ? stall->device == wanted.device
				  : !wanted.device && stall->pid == wanted.pid)
			return true;
		of_user += stall->user == wanted.user;
	}
	return wanted.user && of_user >= MAX_STALLS_OF_A_USER &&
	       request->operation != FILE_READ_TEXT;
}

static bool is_unread(int channel)
{
	int unread = 0;

	return ioctl(channel, SIOCOUTQ, &unread) == 0 && unread > 0;
}

static void give_up(struct file_helper *helper, const struct proc_file *file)
{
	struct stall stall = stall_of(helper, file);

	stall.is_of_helper = is_unread(helper->channel);
	stall.channel = take_fd(&helper->channel);
	if (helper->stall_count == MAX_STALLS)
		end_stall(helper, 0);
	helper->stalls[helper->stall_count++] = stall;
	helper->time_taken += PATIENCE;
}

static ssize_t await_answer(const struct file_helper *helper, struct file_answer *answer, int *fd)
{
	bool was_unread = false;

	for (int waits = 1;; waits++) {
		ssize_t got = channel_receive(helper->channel, answer, sizeof(*answer), 0, fd);

		if (got >= 0 || errno != EAGAIN)
			return got;

		/* The time counts from when the helper has taken the request. */
		bool may_be_starved = was_unread;

		was_unread = is_unread(helper->channel);
		if (waits == WAITS_WHILE_STARVED || !(was_unread || may_be_starved)) {
			errno = ETIMEDOUT;
			return -1;
		}
	}
}

static bool break_channel(struct file_helper *helper)
{
	close(take_fd(&helper->channel));
	errno = EIO;
	return false;
}

static bool time_out(struct file_helper *helper)
{
	helper->timeouts++;
	errno = ETIMEDOUT;
	return false;
}

/* On success, the caller takes the answer's bytes with receive_body(). */
static bool ask(struct file_helper *helper, struct file_request request, struct file_answer *answer,
		int *fd)
{
	const char *path = TAKE(request.file.path);

	request.path_size = path ? (uint32_t)strnlen(path, PATH_MAX - 1) : 0;
	end_answered_stalls(helper);
	if (would_stall(helper, &request))
		return time_out(helper);
	if (!open_channel(helper))
		return false;
	if (!channel_send(helper->channel, &request, sizeof(request), path, request.path_size, -1))
		return break_channel(helper);

	ssize_t got = await_answer(helper, answer, fd);

	if (got < 0 && errno == ETIMEDOUT) {
		give_up(helper, &request.file);
		return time_out(helper);
	}
	if (got != sizeof(*answer))
		return break_channel(helper);
	helper->time_taken += answer->time_taken;
	errno = answer->code;
	return !answer->code;
}

/* The helper has these bytes in its memory, so nothing but the scheduler can hold them up. */
static bool receive_body(struct file_helper *helper, uint8_t *bytes, size_t size)
{
	for (int waits = 0; size && bytes && waits < WAITS_WHILE_STARVED;) {
		ssize_t got = TEMP_FAILURE_RETRY(recv(helper->channel, bytes, size, MSG_WAITALL));

		if (!got || (got < 0 && errno != EAGAIN))
			break;
		if (got < 0) {
			waits++;
			continue;
		}
		bytes += got;
		size -= (size_t)got;
	}
	return !size || break_channel(helper);
}

static bool receive_into(struct file_helper *helper, struct buffer *body, size_t size)
{
	body->count = 0;
	return !size || receive_body(helper, buffer_extend(body, size), size);
}

/* The other texts wait for the process's own locks, which it holds while its files are read. */
static bool never_blocks(const struct proc_file *file)
{
	return file->kind < PROC_STAT;
}

/* With hidepid=, only the helper's privileges show other users' processes. */
static bool sees_all_processes(void)
{
	return access("/proc/1/comm", R_OK) == 0;
}

static bool read_text(void *context, const struct proc_file *file, struct buffer *text,
		      uint32_t *user)
{
	struct file_request request = { .operation = FILE_READ_TEXT, .file = *file };
	CLEANUP(closep) int fd = -1;
	struct file_answer answer;

	if (never_blocks(file) && sees_all_processes())
		return proc_file_read_text(file, text, user);
	*user = USER_UNKNOWN;
	if (!ask(context, request, &answer, &fd))
		return false;
	*user = answer.user;
	return receive_into(context, text, answer.size);
}

static void close_file(void *context, const struct open_file *opened)
{
	struct file_request request = { .operation = FILE_CLOSE,
					.file = opened->file,
					.handle = opened->fd };
	CLEANUP(closep) int fd = opened->is_remote ? -1 : opened->fd;
	struct file_answer answer;

	if (opened->is_remote)
		ask(context, request, &answer, &fd);
}

/* Most reads are of such files, and the way through the helper costs five times as much. */
static bool open_system_file(const struct file_helper *helper, const struct proc_file *file,
			     struct open_file *opened)
{
	CLEANUP(closep) int fd = open(file->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	*opened = (struct open_file){ .file = *file };
	opened->file.path = NULL;
	if (fd < 0 || !proc_file_examine(fd, file, &opened->facts))
		return false;
	opened->facts.is_on_root = root_devices_include(&helper->root, opened->facts.device);
	if (opened->facts.is_on_root)
		opened->fd = take_fd(&fd);
	return opened->facts.is_on_root;
}

static bool open_file(void *context, const struct proc_file *file, struct open_file *opened,
		      struct buffer *true_path)
{
	struct file_request request = { .operation = FILE_OPEN, .file = *file };
	CLEANUP(buffer_free) struct buffer unwanted = { 0 };
	CLEANUP(closep) int fd = -1;
	struct file_answer answer;

	if (file->is_of_system && open_system_file(context, file, opened))
		return true;
	if (!ask(context, request, &answer, &fd))
		return false;
	*opened = (struct open_file){ .file = *file,
				      .is_remote = answer.handle >= 0,
				      .facts = answer.facts };
	opened->file.path = NULL;
	opened->fd = opened->is_remote ? answer.handle : take_fd(&fd);
	if (receive_into(context, true_path ?: &unwanted, answer.size) && opened->fd >= 0)
		return true;
	close_file(context, opened);
	errno = EMFILE;
	return false;
}

static ssize_t read_file(void *context, const struct open_file *opened, uint64_t offset,
			 void *bytes, size_t size)
{
	struct file_request request = { .operation = FILE_READ,
					.file = opened->file,
					.handle = opened->fd };
	CLEANUP(closep) int fd = -1;
	struct file_answer answer;
	size_t done = 0;

	if (!opened->is_remote)
		return file_read_at(opened->fd, offset, bytes, size);
	while (done < size) {
		request.offset = offset + done;
		request.size = (uint32_t)MIN(size - done, MAX_READ_SIZE);
		if (!ask(context, request, &answer, &fd))
			return -1;
		if (!receive_body(context, (uint8_t *)bytes + done, MIN(answer.size, request.size)))
			return -1;
		done += answer.size;
		if (answer.size < request.size)
			break;
	}
	return (ssize_t)done;
}

/* A child that a dead mount keeps alive must hold no lock, pipe or terminal of ours. */
static void close_all_but(int kept)
{
	CLEANUP(closedirp) DIR *folder = opendir("/proc/self/fd");

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		int fd = atoi(entry->d_name);

		if (*entry->d_name != '.' && fd != kept && fd != dirfd(folder))
			close(fd);
	}
}

static _Noreturn void be_helper(const struct file_helper_options *options,
				const struct root_devices *root, int control)
{
	struct file_server server = { *root, options->open, options->may_read, options->context };
	struct error error;
	sigset_t all;

	/* It ends when its parent does, however that ends. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	prctl(PR_SET_NAME, options->name, 0, 0, 0);
	if (options->prepare && !options->prepare(&error)) {
		text_print_message("%s", error.message);
		_exit(EXIT_FAILURE);
	}
	close_all_but(control);
	if (chdir("/") == 0)
		file_server_run(&server, control);
	_exit(EXIT_SUCCESS);
}

struct file_helper *file_helper_start(const struct file_helper_options *options,
				      struct error *error)
{
	CLEANUP(freep) struct file_helper *helper = calloc(1, sizeof(*helper));
	int pair[2];

	if (!helper || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0) {
		error_format(error, errno, "cannot start the child that opens files");
		return NULL;
	}

	CLEANUP(closep) int ours = pair[0];
	CLEANUP(closep) int theirs = pair[1];

	root_devices_find(&helper->root);
	helper->pid = fork();
	if (helper->pid == 0)
		be_helper(options, &helper->root, theirs);
	if (helper->pid < 0) {
		error_format(error, errno, "cannot start the child that opens files");
		return NULL;
	}
	helper->control = take_fd(&ours);
	helper->channel = -1;
	helper->access =
		(struct file_access){ read_text, open_file,	      read_file,	close_file,
				      helper,	 &helper->time_taken, &helper->timeouts };
	return TAKE(helper);
}

bool file_helper_has_died(struct file_helper *helper)
{
	if (helper->pid && waitpid(helper->pid, NULL, WNOHANG) != 0)
		helper->pid = 0;
	return !helper->pid;
}

void file_helper_stop(struct file_helper *helper)
{
	if (!helper)
		return;
	while (helper->stall_count)
		end_stall(helper, 0);
	closep(&helper->channel);
	close(helper->control);
	if (helper->pid)
		kill(helper->pid, SIGKILL);
	/* A dead mount may keep it for ever. */
	for (int waited = 0; waited < END_WAIT_MS && !file_helper_has_died(helper); waited++)
		poll(NULL, 0, 1);
	free(helper);
}

const struct file_access *file_helper_access(const struct file_helper *helper)
{
	return &helper->access;
}

int64_t file_helper_cpu_time(const struct file_helper *helper)
{
	clockid_t clock;

	return helper->pid && clock_getcpuclockid(helper->pid, &clock) == 0 ? clock_ns(clock) : 0;
}

pid_t file_helper_pid(const struct file_helper *helper)
{
	return helper->pid;
}
