#include "privileges.h"

#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "base/file.h"

#define BIT(capability) (UINT64_C(1) << (capability))

const struct passwd *privileges_find_user(const struct config *config,
					  const struct notices *notices)
{
	if (geteuid() != 0)
		return NULL;

	const struct passwd *user = getpwnam(config->user);

	if (!user)
		notice(notices,
		       "there is no user '%s', so the daemon stays root, without most capabilities",
		       config->user);
	return user;
}

bool privileges_become_user(const struct passwd *user, struct error *error)
{
	if (prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) < 0 || setgroups(0, NULL) < 0 ||
	    setgid(user->pw_gid) < 0 || setuid(user->pw_uid) < 0)
		return fail_errno(error, "cannot become the user %s", user->pw_name);
	return true;
}

/* Clearing the inheritable set clears the ambient one too. */
static bool set_capabilities(uint64_t permitted, bool are_effective)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	if (syscall(SYS_capget, &header, sets) < 0)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		sets[i].permitted &= (uint32_t)(permitted >> 32 * i);
		sets[i].effective = are_effective ? sets[i].permitted : 0;
		sets[i].inheritable = 0;
	}
	return syscall(SYS_capset, &header, sets) == 0;
}

static bool keep_only(uint64_t wanted, struct error *error)
{
	if (!set_capabilities(wanted, true) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return fail_errno(error, "cannot give up capabilities");
	return true;
}

bool privileges_use(bool is_wanted)
{
	return set_capabilities(UINT64_MAX, is_wanted);
}

static bool kernel_knows(int capability)
{
	return prctl(PR_CAPBSET_READ, capability, 0, 0, 0) >= 0;
}

bool privileges_keep_for_sampling(struct error *error)
{
	/* Debian's level 3, and kernels before 5.8, accept nothing less. */
	bool needs_admin = file_read_number("/proc/sys/kernel/perf_event_paranoid", 2) > 2 ||
			   !kernel_knows(CAP_PERFMON);

	return keep_only(
		BIT(CAP_PERFMON) | BIT(CAP_SYSLOG) | (needs_admin ? BIT(CAP_SYS_ADMIN) : 0), error);
}

bool privileges_keep_for_opening(struct error *error)
{
	/* Only /proc/PID/map_files leads to a library that an update has replaced. */
	int for_map_files =
		kernel_knows(CAP_CHECKPOINT_RESTORE) ? CAP_CHECKPOINT_RESTORE : CAP_SYS_ADMIN;

	return keep_only(BIT(CAP_SYS_PTRACE) | BIT(CAP_DAC_READ_SEARCH) | BIT(for_map_files),
			 error);
}

bool privileges_keep_for_scheduling(struct error *error)
{
	return keep_only(BIT(CAP_SYS_NICE), error);
}
