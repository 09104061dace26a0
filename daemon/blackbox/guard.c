#include "blackbox/guard.h"

#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define TICK (GUARD_LOOP_INTERVAL * 5 / 4)
#define TICKS_OF_A_LOAN 8
/* A loop that has much to do must not become the one that starves others. */
#define MAX_TIME_OF_A_LOAN (250 * MILLISECOND)
#define STACK_SIZE (64 << 10)

struct guard {
	int priority, usual_policy;
	struct sched_param usual;
	pid_t loop, helper;
	clockid_t loop_clock;
	DIR *helper_threads; /* or NULL */
	pthread_t thread;
	sem_t has_started;
	int stop_fd;

	/* Until it has started. */
	bool (*prepare)(struct error *error);
	struct error *error;
	bool is_running;
};

/* By system call, here and below: musl's sched_setscheduler() and its kin always fail. */
static long set_scheduler(pid_t thread, int policy, const struct sched_param *parameters)
{
	return syscall(SYS_sched_setscheduler, thread, policy, parameters);
}

static void set_policy(const struct guard *guard, int policy, struct sched_param parameters)
{
	set_scheduler(guard->helper, policy, &parameters);
	if (guard->helper_threads)
		rewinddir(guard->helper_threads);
	for (const struct dirent *entry;
	     guard->helper_threads && (entry = readdir(guard->helper_threads));)
		if (*entry->d_name != '.')
			set_scheduler((pid_t)strtol(entry->d_name, NULL, 10), policy, &parameters);
	set_scheduler(guard->loop, policy, &parameters);
}

/* False when it is to stop. */
static bool sleep_a_tick(const struct guard *guard)
{
	struct pollfd stop = { .fd = guard->stop_fd, .events = POLLIN };

	return TEMP_FAILURE_RETRY(poll(&stop, 1, (int)(TICK / MILLISECOND))) <= 0;
}

/* False when it is to stop. */
static bool lend_priority(struct guard *guard)
{
	int64_t limit = clock_ns(guard->loop_clock) + MAX_TIME_OF_A_LOAN;
	bool goes_on = true;

	set_policy(guard, SCHED_RR, (struct sched_param){ .sched_priority = guard->priority });
	for (int ticks = 0;
	     goes_on && ticks < TICKS_OF_A_LOAN && clock_ns(guard->loop_clock) < limit; ticks++)
		goes_on = sleep_a_tick(guard);
	set_policy(guard, guard->usual_policy, guard->usual);
	return goes_on;
}

static void watch(struct guard *guard)
{
	for (bool goes_on = true; goes_on;) {
		int64_t had = clock_ns(guard->loop_clock);

		goes_on = sleep_a_tick(guard);
		if (goes_on && clock_ns(guard->loop_clock) == had)
			goes_on = lend_priority(guard);
	}
}

static bool raise_own_priority(const struct guard *guard)
{
	/* Round robin, so that it gets its turn beside those to whom it has lent. */
	if (set_scheduler(0, SCHED_RR, &(struct sched_param){ .sched_priority = guard->priority }) <
		    0 ||
	    set_scheduler(guard->helper, guard->usual_policy, &guard->usual) < 0)
		return fail_errno(
			guard->error,
			"realtime_priority needs CAP_SYS_NICE and, under systemd, the drop-in caromd-realtime.conf");
	return true;
}

static void *run(void *context)
{
	struct guard *guard = context;

	prctl(PR_SET_NAME, "caromd-guard", 0, 0, 0);

	bool is_running = guard->prepare(guard->error) && raise_own_priority(guard);

	guard->is_running = is_running;
	sem_post(&guard->has_started);
	if (is_running)
		watch(guard);
	return NULL;
}

static void guard_free(struct guard *guard)
{
	closedirp(&guard->helper_threads);
	closep(&guard->stop_fd);
	free(guard);
}

static int start_thread(struct guard *guard)
{
	pthread_attr_t attributes;

	guard->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (guard->stop_fd < 0)
		return errno;
	sem_init(&guard->has_started, 0, 0);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, MAX(STACK_SIZE, (size_t)PTHREAD_STACK_MIN));

	int code = pthread_create(&guard->thread, &attributes, run, guard);

	pthread_attr_destroy(&attributes);
	return code;
}

struct guard *guard_start(int priority, pid_t helper, bool (*prepare)(struct error *error),
			  struct error *error)
{
	struct guard *guard = malloc(sizeof(*guard));
	char threads[32];

	if (!guard) {
		error_format(error, ENOMEM, "cannot start the real-time thread");
		return NULL;
	}
	snprintf(threads, sizeof(threads), "/proc/%d/task", (int)helper);
	*guard = (struct guard){ .priority = priority,
				 .usual_policy = (int)syscall(SYS_sched_getscheduler, 0),
				 .loop = (pid_t)syscall(SYS_gettid),
				 .helper = helper,
				 .helper_threads = opendir(threads),
				 .prepare = prepare,
				 .error = error };
	syscall(SYS_sched_getparam, 0, &guard->usual);
	pthread_getcpuclockid(pthread_self(), &guard->loop_clock);

	int code = start_thread(guard);

	if (code) {
		error_format(error, code, "cannot start the real-time thread");
		guard_free(guard);
		return NULL;
	}
	(void)TEMP_FAILURE_RETRY(sem_wait(&guard->has_started));
	if (guard->is_running)
		return guard;
	guard_stop(guard);
	return NULL;
}

void guard_stop(struct guard *guard)
{
	if (!guard)
		return;
	eventfd_write(guard->stop_fd, 1);
	pthread_join(guard->thread, NULL);
	guard_free(guard);
}
