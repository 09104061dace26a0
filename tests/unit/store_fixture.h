/* Intervals of a made-up board, the same on every machine. */
#pragma once

#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"
#include "store/store_reader.h"

#define FIXTURE_PERIOD 10000000
#define FIXTURE_EPOCH (INT64_C(1772323200) * SECOND)

static inline uint32_t next_random(uint64_t *state)
{
	*state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return (uint32_t)(*state >> 33);
}

/* A few stacks are common and many are rare. Every interval has new process IDs. */
static inline struct profile *fixture_profile(uint64_t seed, unsigned samples)
{
	static const char *const names[] = { "camera", "ui", "logger" };
	struct profile *profile = profile_new();
	uint64_t state = seed;
	char pid[24];

	for (unsigned i = 0; i < samples; i++) {
		uint8_t which = (uint8_t)(next_random(&state) % ARRAY_SIZE(names));
		uint32_t stack = 0, object = profile_add_object(
					    profile, names[which],
					    (struct object){ .kind = OBJECT_ELF,
							     .identity_kind = IDENTITY_BUILD_ID,
							     .identity = { 20, { which, 0xfe } } });
		struct label labels[2];

		for (uint32_t depth = 1; depth <= 4; depth++) {
			uint64_t offset = (UINT64_C(1) << 33) * depth +
					  next_random(&state) % (1U << depth) * 2;
			uint32_t frame = profile_add_frame(
				profile, (struct frame){ offset, object, depth < 4, 0 });

			stack = profile_add_stack(profile, stack, frame);
		}
		snprintf(pid, sizeof(pid), "%u", (unsigned)(seed * 3 + which) % 32768);
		labels[0] = profile_make_label(profile, LABEL_PROCESS, names[which]);
		labels[1] = profile_make_label(profile, LABEL_PID, pid);

		uint32_t event = profile_add_string(profile, "cycles");

		profile_add_amount(
			profile,
			(struct row){ event, profile_add_labels(profile, labels, 2), stack },
			amount_of(1, FIXTURE_PERIOD));
	}
	profile_add_fact(profile, FACT_EVENT, "cycles", 1);
	profile_add_fact(profile, FACT_LOST, "", 1);
	return profile;
}

/* With one load, of half of four cores. */
static inline struct span fixture_span(uint8_t boot, int64_t start, int64_t length,
				       const struct profile *profile)
{
	struct span span = { .board = "kiosk",
			     .boot_id = { boot },
			     .start = start,
			     .end = start + length,
			     .wall_offset = FIXTURE_EPOCH };
	struct load load = { .start = span.start,
			     .end = span.end,
			     .busy = 2 * (uint64_t)length,
			     .capacity = 4 * (uint64_t)length };

	load_find_consumers(&load, profile);
	if (!vec_push(&span.loads, load))
		abort();
	return span;
}

struct store_sums {
	uint64_t samples, weight, lost;
	struct store_findings findings;
};

static inline bool read_sums(const char *path, struct store_query query, struct store_sums *sums,
			     struct error *error)
{
	CLEANUP(profile_freep) struct profile *profile = profile_new();

	*sums = (struct store_sums){ 0 };
	if (!store_read(path, &query, profile, &sums->findings, error))
		return false;
	sums->samples = profile_total(profile, NULL).samples;
	sums->weight = profile_total(profile, NULL).weight;
	sums->lost = profile_fact_sum(profile, FACT_LOST);
	return true;
}

static inline uint64_t folder_bytes(const char *path)
{
	CLEANUP(closedirp) DIR *folder = opendir(path);
	struct stat status;
	uint64_t bytes = 0;

	for (struct dirent *entry; folder && (entry = readdir(folder));)
		if (fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 &&
		    S_ISREG(status.st_mode))
			bytes += (uint64_t)status.st_size;
	return bytes;
}
