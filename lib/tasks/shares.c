#include "tasks/shares.h"

#include "base/clock.h"

#define MAX_USERS 256
/* Time that is not used is saved up for this long, for the cold start of a program. */
#define SAVING_TIME (10 * SECOND)
#define MAX_HALVINGS 6
/* Reading the CPU clock is a system call, which costs more than most records. */
#define MAX_TURNS_UNMETERED 16

/* Of the bound. */
static const struct {
	size_t memory_divisor;
	double cpu;
} process_part = { 4, 0.5 }, user_part = { 2, 0.75 };

/* Of a share of memory. */
static const size_t use_divisors[USE_COUNT] = {
	[USE_TABLES] = 1, [USE_JIT_NAMES] = 2, [USE_COPIES] = 4
};

struct time_account {
	const struct shares *shares;
	double part; /* of the bound, which it earns */
	int64_t left, refilled_at;

	unsigned halvings; /* of its rate of samples */
	uint32_t turn;
	int64_t reviewed_at, left_at_review;
};

struct user_share {
	uint32_t id;
	struct holdings held;
	struct time_account time;
};

struct share {
	struct shares *shares;
	struct user_share *user; /* NULL for root */
	unsigned references;
	struct holdings held;
	struct time_account time;
	bool lacks_memory;
};

static int64_t earned_in(const struct time_account *account, int64_t time)
{
	return (int64_t)(account->shares->limits.cpu * account->part * (double)time);
}

static int64_t most_saved(const struct time_account *account)
{
	return earned_in(account, SAVING_TIME);
}

static struct time_account open_account(const struct shares *shares, double part)
{
	struct time_account account = { .shares = shares,
					.part = part,
					.refilled_at = shares->now };

	account.left = most_saved(&account);
	account.left_at_review = account.left;
	return account;
}

static int64_t time_left(struct time_account *account, int64_t now)
{
	if (now > account->refilled_at) {
		int64_t left = account->left + earned_in(account, now - account->refilled_at);

		account->left = MAX(MIN(left, most_saved(account)), -2 * most_saved(account));
		account->refilled_at = now;
	}
	return account->left;
}

static void spend(struct time_account *account, int64_t time, int64_t now)
{
	int64_t left = time_left(account, now);

	account->left = MAX(left - time, -2 * most_saved(account));
}

void shares_free(struct shares *shares)
{
	share_release(TAKE(shares->metered));
	vec_for_each(user, &shares->users)
		free(*user);
	vec_free(&shares->users);
}

void shares_meter(struct shares *shares, struct share *share)
{
	struct share *last = shares->metered;

	if (!shares->limits.cpu || (!share && !last))
		return;
	if (share == last && ++shares->turns_unmetered < MAX_TURNS_UNMETERED)
		return;

	int64_t used = clock_ns(CLOCK_THREAD_CPUTIME_ID) +
		       (shares->helper_time ? *shares->helper_time : 0);

	if (last)
		spend(&last->time, used - shares->metered_since, shares->now);
	if (last && last->user)
		spend(&last->user->time, used - shares->metered_since, shares->now);
	if (share)
		share->references++;
	share_release(last);
	shares->metered = share;
	shares->metered_since = used;
	shares->turns_unmetered = 0;
}

void share_settle(struct share *share)
{
	share->shares->turns_unmetered = MAX_TURNS_UNMETERED;
	shares_meter(share->shares, share);
}

struct share *share_new(struct shares *shares, const struct share *parent)
{
	struct share *share = malloc(sizeof(*share));

	if (share)
		*share = (struct share){ .shares = shares,
					 .user = parent ? parent->user : NULL,
					 .references = 1,
					 .time = open_account(shares, process_part.cpu) };
	return share;
}

void share_release(struct share *share)
{
	if (share && !--share->references)
		free(share);
}

/* Past the limit, the rest have the last one's share between them. */
static struct user_share *find_user(struct shares *shares, uint32_t id)
{
	vec_for_each(user, &shares->users)
		if ((*user)->id == id || user == shares->users.items + MAX_USERS - 1)
			return *user;

	CLEANUP(freep) struct user_share *user = malloc(sizeof(*user));

	if (!user || !vec_push(&shares->users, user))
		return NULL;
	*user = (struct user_share){ .id = id, .time = open_account(shares, user_part.cpu) };
	return TAKE(user);
}

void share_set_user(struct share *share, uint32_t user)
{
	struct user_share *from = share->user, *to = user ? find_user(share->shares, user) : NULL;

	for (size_t use = 0; use < USE_COUNT; use++) {
		if (from)
			from->held.bytes[use] -= share->held.bytes[use];
		if (to)
			to->held.bytes[use] += share->held.bytes[use];
	}
	share->user = to;
}

uint32_t share_user(const struct share *share)
{
	return share->user ? share->user->id : 0;
}

/* Whether it or its user owes more than so many times the most that can be saved. */
static bool owes(struct share *share, int64_t savings)
{
	int64_t now = share->shares->now;

	if (time_left(&share->time, now) < -savings * most_saved(&share->time))
		return true;
	return share->user &&
	       time_left(&share->user->time, now) < -savings * most_saved(&share->user->time);
}

bool share_has_time(struct share *share)
{
	return !owes(share, 0);
}

bool share_is_exhausted(struct share *share)
{
	return owes(share, 1);
}

static void review_rate(struct time_account *account, int64_t now)
{
	if (now - account->reviewed_at < SECOND)
		return;

	int64_t left = time_left(account, now);

	if (left < 0 && left <= account->left_at_review && account->halvings < MAX_HALVINGS)
		account->halvings++;
	else if (left >= most_saved(account) / 2 && account->halvings)
		account->halvings--;
	account->reviewed_at = now;
	account->left_at_review = left;
}

unsigned share_take_sample(struct share *share)
{
	struct time_account *tighter = &share->time;

	review_rate(&share->time, share->shares->now);
	if (share->user) {
		review_rate(&share->user->time, share->shares->now);
		if (share->user->time.halvings > tighter->halvings)
			tighter = &share->user->time;
	}

	unsigned step = 1U << tighter->halvings;

	return ++tighter->turn % step ? 0 : step;
}

bool share_lacks_memory(const struct share *share)
{
	return share->lacks_memory;
}

static bool has_room(const struct holdings *held, const struct holdings *more, size_t limit)
{
	uint64_t sum = 0;

	for (size_t use = 0; use < USE_COUNT; use++) {
		uint64_t bytes = (uint64_t)held->bytes[use] + more->bytes[use];

		if (more->bytes[use] && bytes > limit / use_divisors[use])
			return false;
		sum += bytes;
	}
	return sum <= limit;
}

static bool can_take(const struct share *share, const struct holdings *more)
{
	size_t limit = share->shares->limits.memory;

	if (!limit)
		return true;
	if (share->user && !has_room(&share->user->held, more, limit / user_part.memory_divisor))
		return false;
	return has_room(&share->held, more, limit / process_part.memory_divisor) &&
	       has_room(&share->shares->total, more, limit);
}

static void book(struct charge *charge, enum memory_use use, int64_t bytes)
{
	struct share *share = charge->share;

	charge->held.bytes[use] += (size_t)bytes;
	share->held.bytes[use] += (size_t)bytes;
	share->shares->total.bytes[use] += (size_t)bytes;
	if (share->user)
		share->user->held.bytes[use] += (size_t)bytes;
}

void charge_open(struct charge *charge, struct share *share)
{
	*charge = (struct charge){ .share = share };
	share->references++;
}

void charge_close(struct charge *charge)
{
	for (enum memory_use use = 0; charge->share && use < USE_COUNT; use++)
		book(charge, use, -(int64_t)charge->held.bytes[use]);
	share_release(TAKE(charge->share));
}

bool charge_add(struct charge *charge, enum memory_use use, int64_t bytes)
{
	struct holdings more = { 0 };

	more.bytes[use] = (size_t)bytes;
	if (bytes > 0 && !can_take(charge->share, &more)) {
		charge->share->lacks_memory |= use != USE_COPIES;
		return false;
	}
	book(charge, use, bytes);
	return true;
}

bool charge_move(struct charge *charge, struct share *share)
{
	struct holdings held = charge->held;

	if (share == charge->share || !can_take(share, &held))
		return false;
	charge_close(charge);
	charge_open(charge, share);
	for (enum memory_use use = 0; use < USE_COUNT; use++)
		book(charge, use, (int64_t)held.bytes[use]);
	return true;
}
