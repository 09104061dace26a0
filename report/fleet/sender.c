#include "fleet/sender.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/quantity.h"
#include "base/text.h"
#include "cli/digest.h"
#include "cli/scan.h"
#include "cli/time_events.h"
#include "export/pprof.h"
#include "profile/waits.h"
#include "view/quality.h"

/* A power cut repeats no more than this much sending, and flash is spared a write per request. */
#define SAVE_EVERY (2 * SECOND)
#define MAX_REFUSALS_IN_A_ROW 100
/* Each value of a label makes a series, of which the server allows 5,000 by default. */
#define DROPPED_LABELS TASK_ID_LABELS "," LABEL_THREAD "," LABEL_CPU

struct sender {
	struct input *input;
	struct pyroscope *server;
	struct position *position;
	const volatile sig_atomic_t *is_stopping;
	struct symbolizer *symbolizer;
	struct buffer body;
	int64_t saved_at;
	bool has_explained;

	uint64_t samples;
	size_t sent, known, estimated, out_of_window, refused, refused_in_a_row;
	struct error window_answer, refusal;
};

/* A roll-up has joined time that was sent with time that was not; their samples are mixed. */
static void keep_part(struct profile *profile, double part)
{
	double owed = 0.5;

	vec_for_each(amount, &profile->amounts) {
		owed += part * (double)amount->samples;
		amount->samples = (uint64_t)owed;
		owed -= floor(owed);
		amount->weight = (uint64_t)llround(part * (double)amount->weight);
	}
}

/* The first interval speaks for all, or a timer's log would hold little else. */
static void explain(struct sender *sender, const struct profile *profile, const char *event)
{
	CLEANUP(breakdown_free) struct breakdown breakdown = { 0 };

	sender->has_explained = true;
	if (!breakdown_build(&breakdown, profile, sender->symbolizer,
			     &(struct breakdown_options){ .event = event }))
		return;
	quality_explain_sampling(profile, &digest_notices);
	quality_explain_names(profile, &breakdown, sender->symbolizer, "name", &digest_notices);
	digest_print(NULL);
}

static enum delivery deliver(struct sender *sender, const struct span *span,
			     const struct profile *profile, struct pprof_options options,
			     struct error *error)
{
	uint32_t row = position_rows_sent(sender->position, span);
	int64_t start = options.start, end = span_wall_end(span);
	enum delivery delivery = DELIVERY_DONE;

	while (delivery == DELIVERY_DONE && row < profile->rows.count) {
		/* The server takes two profiles of one series and one time for replicas. */
		options.start =
			start + (int64_t)((double)(end - start) * row / profile->rows.count);
		if (!pprof_encode(profile, sender->symbolizer, &options, &row, &sender->body)) {
			error_format(error, ENOMEM, "cannot encode a profile");
			return DELIVERY_FAILED;
		}
		delivery = pyroscope_send(sender->server, &sender->body, options.start, end, error);
		if (delivery == DELIVERY_DONE && row < profile->rows.count)
			position_set_rows_sent(sender->position, span, row);
	}
	return delivery;
}

/* False ends the run. */
static bool count_delivery(struct sender *sender, enum delivery delivery, struct error *error)
{
	sender->sent += delivery == DELIVERY_DONE;
	sender->refused_in_a_row = delivery == DELIVERY_REFUSED ? sender->refused_in_a_row + 1 : 0;
	if (delivery == DELIVERY_OUT_OF_WINDOW) {
		sender->out_of_window++;
		sender->window_answer = *error;
	} else if (delivery == DELIVERY_REFUSED) {
		sender->refused++;
		sender->refusal = *error;
	}
	return delivery != DELIVERY_FAILED && sender->refused_in_a_row < MAX_REFUSALS_IN_A_ROW;
}

static bool send_profile(struct sender *sender, const struct span *span, struct profile *profile,
			 int64_t covered, struct error *error)
{
	struct error unmatched;
	const char *event = input_event(sender->input, profile, &unmatched);
	/* A rolled-up interval may have gaps, which are nothing to send. */
	int64_t recorded =
		(int64_t)profile_fact_sum(profile, FACT_DURATION) ?: span->end - span->start;
	struct pprof_options options = {
		.event = event,
		.has_one_event = sender->input->event,
		.start = span_wall_start(span) + covered,
		.duration = recorded - covered,
		.max_samples = PYROSCOPE_MAX_SAMPLES,
		.max_size = PYROSCOPE_MAX_SIZE,
	};

	/* These stay unsent, since they may be wanted once a mistyped --event is put right. */
	if (!event)
		return true;
	if (!profile->rows.count || (covered && options.duration < MILLISECOND)) {
		position_add(sender->position, span);
		return true;
	}
	if (covered)
		keep_part(profile, (double)options.duration / (double)recorded);
	if (!sender->has_explained)
		explain(sender, profile, event);

	enum delivery delivery = deliver(sender, span, profile, options, error);

	if (delivery == DELIVERY_DONE) {
		position_add(sender->position, span);
		sender->samples +=
			profile_total(profile, options.has_one_event ? event : NULL).samples;
		sender->estimated += covered > 0;
	}
	return count_delivery(sender, delivery, error);
}

/* The server would make a series of each length of wait. */
static bool choose_rows(const struct sender *sender, struct profile **profile, struct error *error)
{
	if (!profile_has_fact(*profile, FACT_WAITS, ""))
		return true;
	sender->input->waits.keeps_all_events = true;
	if (!time_event_choose(sender->input, profile, NULL, sender->symbolizer, error))
		return false;

	CLEANUP(profile_freep) struct profile *with_lengths = *profile;

	*profile = profile_copy(with_lengths,
				&(struct merge_options){ .dropped_labels = LABEL_LENGTH });
	return *profile || fail_memory(error);
}

static bool send_interval(void *context, struct segment_cursor *cursor, struct error *error)
{
	CLEANUP(profile_freep) struct profile *profile = NULL;
	struct sender *sender = context;
	const struct span *span = &cursor->span;
	int64_t covered = position_covered(sender->position, span), now = clock_ns(CLOCK_MONOTONIC);
	struct merge_options options = { .dropped_labels = DROPPED_LABELS };
	char boot[9];

	if (*sender->is_stopping)
		return fail(error, "stopped by a signal");
	if (covered && covered == span->end - span->start) {
		sender->known++;
		return true;
	}
	if (!pyroscope_may_take(sender->server, span_wall_start(span) + covered)) {
		sender->out_of_window++;
		return true;
	}
	if (now - sender->saved_at >= SAVE_EVERY) {
		sender->saved_at = now;
		if (!position_save(sender->position, error))
			return false;
	}
	/* The server would take two boots that have the same dates for replicas of one. */
	if (cursor->boot.is_confused_with_earlier) {
		snprintf(boot, sizeof(boot), "%02x%02x%02x%02x", span->boot_id[0], span->boot_id[1],
			 span->boot_id[2], span->boot_id[3]);
		options.boot = boot;
	}
	if (!scan_read_interval(sender->input, cursor, options, &profile, error))
		return false;
	if (!cursor->sizes.body)
		position_add(sender->position, span);
	return !profile || (choose_rows(sender, &profile, error) &&
			    send_profile(sender, span, profile, covered, error));
}

static void summarise(const struct sender *sender)
{
	struct store_findings findings = sender->input->findings;

	/* The open interval goes next time, and an old interruption is no news. */
	findings.still_recording = false;
	findings.interrupted = 0;
	quality_explain_store(&findings, &cli_notices);
	if (sender->estimated)
		text_print_message(
			"%zu of the intervals had been rolled up with time that was sent before, and went scaled down to the rest",
			sender->estimated);
	if (sender->out_of_window)
		text_print_message(
			"%zu of the intervals are outside the period that the server takes, and stay unsent. Raise its -validation.reject-older-than (1h by default), or set the board's clock.\n%s",
			sender->out_of_window, sender->window_answer.message);
	text_print_message("sent %" PRIu64 " samples in %zu interval%s; %zu had been sent before",
			   sender->samples, sender->sent, sender->sent == 1 ? "" : "s",
			   sender->known);
}

/* With nothing sent now or before, a selector may be mistyped. */
static bool check_selectors(const struct sender *sender, struct error *error)
{
	struct input *input = sender->input;

	if (sender->sent || sender->known || sender->out_of_window || sender->refused)
		return true;

	CLEANUP(profile_freep) struct profile *profile = input_read(input, error);

	return profile && input_event(input, profile, error);
}

bool send_stores(struct input *input, struct pyroscope *server, struct position *position,
		 const volatile sig_atomic_t *is_stopping, struct error *error)
{
	CLEANUP(symbolizer_freep) struct symbolizer *symbolizer = symbolizer_new(&input->symbols);
	struct sender sender = { .input = input,
				 .server = server,
				 .position = position,
				 .is_stopping = is_stopping,
				 .symbolizer = symbolizer,
				 .saved_at = clock_ns(CLOCK_MONOTONIC) };
	struct scan scan = { input, "Pushing", send_interval, &sender };
	bool ok = symbolizer ? scan_stores(&scan, error) : fail_memory(error);

	buffer_free(&sender.body);
	if (ok && !check_selectors(&sender, error))
		return false;
	if (ok || sender.sent)
		summarise(&sender);
	if (!position_save(position, error))
		return false;
	if (!ok)
		return input->findings.intervals &&
		       fail(error, "%s\nThe next push carries on from here.", error->message);
	if (sender.refused)
		return fail(error, "%zu of the intervals stay unsent, for the next push; %s",
			    sender.refused, sender.refusal.message);
	return sender.sent || !sender.out_of_window || fail(error, "the server took nothing");
}
