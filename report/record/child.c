#include "record/child.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define POLITE_WAIT_MS 5000

static _Noreturn void wait_and_exec(int channel, char *const *argv, const sigset_t *mask)
{
	char go;

	if (read(channel, &go, 1) == 1) {
		sigprocmask(SIG_SETMASK, mask, NULL);
		execvp(argv[0], argv);

		int code = errno;

		send(channel, &code, sizeof(code), MSG_NOSIGNAL);
		_exit(code == ENOENT ? 127 : 126);
	}
	_exit(EXIT_FAILURE);
}

bool child_prepare(struct child *child, char *const *argv, const sigset_t *mask,
		   struct error *error)
{
	int channel[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) < 0)
		return fail_errno(error, "cannot run %s", argv[0]);

	pid_t pid = fork();

	if (pid == 0) {
		close(channel[0]);
		wait_and_exec(channel[1], argv, mask);
	}
	closep(&channel[1]);
	if (pid < 0) {
		closep(&channel[0]);
		return fail_errno(error, "cannot run %s", argv[0]);
	}
	*child = (struct child){ .pid = pid, .channel = channel[0] };
	return true;
}

static bool reap(struct child *child, int flags)
{
	int status;

	if (child->pid && waitpid(child->pid, &status, flags) == child->pid) {
		child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
		child->pid = 0;
	}
	return !child->pid;
}

bool child_release(struct child *child, const char *name, struct error *error)
{
	CLEANUP(closep) int channel = take_fd(&child->channel);
	int code;

	send(channel, "", 1, MSG_NOSIGNAL);
	/* A successful exec closes the other end. */
	if (read(channel, &code, sizeof(code)) != sizeof(code))
		return true;
	reap(child, 0);
	error_format(error, code, "cannot run %s", name);
	return false;
}

/* Reaps it if it has ended. */
static bool child_has_ended(struct child *child)
{
	return reap(child, WNOHANG);
}

void child_end(struct child *child)
{
	if (!child->pid)
		return;
	closep(&child->channel);
	kill(child->pid, SIGTERM);
	for (int waited = 0; waited < POLITE_WAIT_MS && !child_has_ended(child); waited += 10)
		poll(NULL, 0, 10);
	if (child->pid)
		kill(child->pid, SIGKILL);
	reap(child, 0);
}

static bool is_ignored(int signal_number)
{
	struct sigaction action;

	return sigaction(signal_number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

bool child_take_signals(int *signal_fd, sigset_t *original, struct error *error)
{
	sigset_t handled;

	sigemptyset(&handled);
	sigaddset(&handled, SIGINT);
	sigaddset(&handled, SIGTERM);
	sigaddset(&handled, SIGCHLD);
	/* nohup ignores it, but a signal that is blocked is delivered all the same. */
	if (!is_ignored(SIGHUP))
		sigaddset(&handled, SIGHUP);
	/* If it is ignored, the kernel throws the command's status away. */
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &handled, original);
	*signal_fd = signalfd(-1, &handled, SFD_NONBLOCK | SFD_CLOEXEC);
	return *signal_fd >= 0 || fail_errno(error, "cannot take signals");
}

bool child_is_told_to_stop(struct child *child, int signal_fd)
{
	struct signalfd_siginfo received;

	while (read(signal_fd, &received, sizeof(received)) > 0) {
		if (received.ssi_signo == SIGCHLD)
			continue;
		if (!child)
			return true;
		/* The command decides what a signal means. One from the terminal has reached it
		 * already. */
		if (received.ssi_code != SI_KERNEL && child->pid)
			kill(child->pid, (int)received.ssi_signo);
	}
	return child && child_has_ended(child);
}
