/* Included before every file: what musl and the headers of older kernels lack. */
#pragma once

#include <string.h>

#ifndef __GLIBC__
/* musl has only POSIX's basename(), which may write to its argument. This is GNU's. */
#include <libgen.h>

static inline char *last_part_of_path(const char *path)
{
	const char *slash = strrchr(path, '/');

	return (char *)(slash ? slash + 1 : path);
}
#define basename last_part_of_path

#include <errno.h>

#define TEMP_FAILURE_RETRY(call)                         \
	({                                               \
		long result_;                            \
		do                                       \
			result_ = (call);                \
		while (result_ == -1 && errno == EINTR); \
		result_;                                 \
	})
#endif

/* Linux 5.8 and 5.9. The running kernel is asked whether it knows them. */
#include <linux/capability.h>

#ifndef CAP_PERFMON
#define CAP_PERFMON 38
#endif
#ifndef CAP_CHECKPOINT_RESTORE
#define CAP_CHECKPOINT_RESTORE 40
#endif
