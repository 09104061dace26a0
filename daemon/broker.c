#include "broker.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "base/text.h"
#include "privileges.h"

/* A file on a dead network mount must not stop the sampling. */
#define ANSWER_TIMEOUT_SECONDS 1

/* One byte, with room for a descriptor. */
struct answer {
	struct msghdr message;
	struct iovec data;
	char byte;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void answer_init(struct answer *answer, bool with_descriptor)
{
	*answer = (struct answer){ .data = { &answer->byte, 1 } };
	answer->message = (struct msghdr){ .msg_iov = &answer->data, .msg_iovlen = 1 };
	if (with_descriptor) {
		answer->message.msg_control = answer->control;
		answer->message.msg_controllen = sizeof(answer->control);
	}
}

static _Noreturn void serve(int socket, const struct harvest_targets *targets)
{
	struct proc_file file;
	struct answer answer;
	struct error error;

	prctl(PR_SET_NAME, "caromd-files", 0, 0, 0);
	if (!privileges_keep_for_opening(&error)) {
		text_print_message("%s", error.message);
		_exit(EXIT_FAILURE);
	}
	/* It ends when the daemon does, however that ends. */
	while (TEMP_FAILURE_RETRY(recv(socket, &file, sizeof(file), 0)) == sizeof(file)) {
		CLEANUP(closep) int fd = harvest_targets_open(targets, &file);

		answer_init(&answer, fd >= 0);
		if (fd >= 0) {
			struct cmsghdr *header = (struct cmsghdr *)answer.control;

			*header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(fd)),
						    .cmsg_level = SOL_SOCKET,
						    .cmsg_type = SCM_RIGHTS };
			memcpy(CMSG_DATA(header), &fd, sizeof(fd));
		}
		if (sendmsg(socket, &answer.message, MSG_NOSIGNAL) < 0)
			break;
	}
	_exit(EXIT_SUCCESS);
}

bool broker_start(struct broker *broker, const struct harvest_targets *targets, struct error *error)
{
	struct timeval timeout = { .tv_sec = ANSWER_TIMEOUT_SECONDS };
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
		return fail_errno(error, "cannot start the child that opens files");
	*broker = (struct broker){ .socket = pair[0], .pid = fork() };
	if (broker->pid == 0) {
		close(pair[0]);
		serve(pair[1], targets);
	}
	closep(&pair[1]);
	return (broker->pid > 0 && setsockopt(broker->socket, SOL_SOCKET, SO_RCVTIMEO, &timeout,
					      sizeof(timeout)) == 0) ||
	       fail_errno(error, "cannot start the child that opens files");
}

bool broker_has_died(struct broker *broker)
{
	if (broker->pid > 0 && waitpid(broker->pid, NULL, WNOHANG) == broker->pid)
		broker->pid = 0;
	return broker->pid <= 0;
}

void broker_stop(struct broker *broker)
{
	if (broker->pid <= 0)
		return;
	close(broker->socket);
	kill(broker->pid, SIGKILL);
	if (!broker->is_late)
		waitpid(broker->pid, NULL, 0);
}

static int receive(struct broker *broker, int flags)
{
	struct answer answer;
	int fd = -1;

	answer_init(&answer, true);
	broker->is_late = TEMP_FAILURE_RETRY(recvmsg(broker->socket, &answer.message,
						     flags | MSG_CMSG_CLOEXEC)) < 0;

	const struct cmsghdr *header = broker->is_late ? NULL : CMSG_FIRSTHDR(&answer.message);

	if (header && header->cmsg_type == SCM_RIGHTS && header->cmsg_len == CMSG_LEN(sizeof(fd)))
		memcpy(&fd, CMSG_DATA(header), sizeof(fd));
	return fd;
}

static int ask(void *context, const struct proc_file *file)
{
	struct broker *broker = context;
	CLEANUP(closep) int stale = broker->is_late ? receive(broker, MSG_DONTWAIT) : -1;

	if (broker->is_late || send(broker->socket, file, sizeof(*file), MSG_NOSIGNAL) < 0)
		return -1;
	return receive(broker, 0);
}

struct proc_opener broker_opener(struct broker *broker)
{
	return (struct proc_opener){ ask, broker };
}
