#include "folders.h"

#include <libgen.h>
#include <limits.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"

bool folder_make(const char *path, const struct passwd *user, struct error *error)
{
	/* The user and its group must be able to pass through the parents. */
	mode_t mask = umask(022);
	bool has_parents = file_make_parents(path);

	umask(mask);
	/* Whoever opens it tells of a failure. One that exists stays as it is: it may be /tmp. */
	if (!has_parents || mkdir(path, 0750) < 0)
		return true;
	if (user && lchown(path, user->pw_uid, user->pw_gid) < 0)
		return fail_errno(error, "cannot give %s to the user %s", path, user->pw_name);
	file_sync_parent(path);
	return true;
}

static bool may_make(const struct passwd *user, const char *path)
{
	char copy[PATH_MAX];
	struct stat parent;

	text_copy(copy, sizeof(copy), path);
	if (!user->pw_uid)
		return true;
	return stat(dirname(copy), &parent) == 0 &&
	       (parent.st_uid == user->pw_uid || parent.st_mode & S_IWOTH);
}

/* It ends when the daemon does, however that ends. */
static _Noreturn void keep(int socket, const char *path, const struct passwd *user)
{
	struct error ignored;
	char byte;

	prctl(PR_SET_NAME, "caromd-folder", 0, 0, 0);
	if (chdir("/") < 0)
		_exit(EXIT_FAILURE);
	while (TEMP_FAILURE_RETRY(recv(socket, &byte, 1, 0)) > 0) {
		folder_make(path, user, &ignored);
		send(socket, &byte, 1, MSG_NOSIGNAL);
	}
	_exit(EXIT_SUCCESS);
}

bool folder_keeper_start(struct folder_keeper *keeper, const char *path, const struct passwd *user,
			 struct error *error)
{
	int pair[2];

	if (may_make(user, path))
		return true;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
		return fail_errno(error, "cannot start the child that keeps %s", path);

	CLEANUP(closep) int ours = pair[0];
	CLEANUP(closep) int theirs = pair[1];
	pid_t pid = fork();

	if (pid == 0) {
		close(ours);
		keep(theirs, path, user);
	}
	if (pid < 0)
		return fail_errno(error, "cannot start the child that keeps %s", path);
	*keeper = (struct folder_keeper){ pid, take_fd(&ours) };
	return true;
}

void folder_keeper_stop(struct folder_keeper *keeper)
{
	if (keeper->pid)
		close(keeper->socket);
	*keeper = (struct folder_keeper){ 0 };
}

void folder_keeper_ask(const struct folder_keeper *keeper)
{
	char byte = 0;

	if (keeper->pid && send(keeper->socket, &byte, 1, MSG_NOSIGNAL) == 1)
		(void)TEMP_FAILURE_RETRY(recv(keeper->socket, &byte, 1, 0));
}
