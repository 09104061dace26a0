#include "privileges.h"

#include <grp.h>
#include <libgen.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "base/text.h"

#define BIT(capability) (UINT64_C(1) << (capability))

/* Only a folder that we make ourselves: an existing one may be /tmp. */
static bool make_folder_for(const char *path, const struct passwd *user, struct error *error)
{
	return mkdir(path, 0750) < 0 || lchown(path, user->pw_uid, user->pw_gid) == 0 ||
	       fail_errno(error, "cannot give %s to the user %s", path, user->pw_name);
}

bool privileges_become_user(const struct config *config, const struct notices *notices,
			    struct error *error)
{
	const struct passwd *user = geteuid() == 0 ? getpwnam(config->user) : NULL;
	char socket[PATH_MAX];

	if (!user && geteuid() == 0)
		notice(notices,
		       "there is no user '%s', so the daemon stays root, without most capabilities",
		       config->user);
	if (!user)
		return true;
	text_copy(socket, sizeof(socket), config->socket);
	if (!make_folder_for(config->store, user, error) ||
	    !make_folder_for(dirname(socket), user, error))
		return false;
	return (prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) == 0 && setgroups(0, NULL) == 0 &&
		setgid(user->pw_gid) == 0 && setuid(user->pw_uid) == 0) ||
	       fail_errno(error, "cannot become the user %s", user->pw_name);
}

/* Clearing the inheritable set clears the ambient one too. */
static bool keep_only(uint64_t wanted, struct error *error)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	if (syscall(SYS_capget, &header, sets) < 0)
		return fail_errno(error, "cannot read the capabilities");
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		sets[i].permitted &= (uint32_t)(wanted >> 32 * i);
		sets[i].effective = sets[i].permitted;
		sets[i].inheritable = 0;
	}
	return (syscall(SYS_capset, &header, sets) == 0 &&
		prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0) ||
	       fail_errno(error, "cannot give up capabilities");
}

bool privileges_keep_for_sampling(struct error *error)
{
	/* Debian's level 3, and kernels before 5.8, accept nothing less. */
	bool needs_admin = file_read_number("/proc/sys/kernel/perf_event_paranoid", 2) > 2 ||
			   prctl(PR_CAPBSET_READ, CAP_PERFMON, 0, 0, 0) < 0;

	return keep_only(
		BIT(CAP_PERFMON) | BIT(CAP_SYSLOG) | (needs_admin ? BIT(CAP_SYS_ADMIN) : 0), error);
}

bool privileges_keep_for_opening(struct error *error)
{
	return keep_only(BIT(CAP_SYS_PTRACE) | BIT(CAP_DAC_READ_SEARCH), error);
}
