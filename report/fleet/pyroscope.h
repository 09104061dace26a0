/* A client for the /ingest API of Grafana Pyroscope. */
#pragma once

#include <signal.h>

#include "base/buffer.h"
#include "base/error.h"

/* Below the server's defaults: 16,000 samples, and a burst of 2 MB before compression. */
#define PYROSCOPE_MAX_SAMPLES 15000
#define PYROSCOPE_MAX_SIZE (1 << 20)

struct pyroscope_options {
	const char *url, *name;
	const char *credentials, *ca_file, *tenant; /* each may be NULL */
	VEC(const char *) labels;		    /* KEY=VALUE */
	uint64_t retries;
	int64_t retry_delay; /* the first; each is twice the last */
	const volatile sig_atomic_t *is_stopping;
	struct notices notices;
};

enum delivery {
	DELIVERY_DONE,
	DELIVERY_OUT_OF_WINDOW, /* dated too far from the server's now */
	DELIVERY_REFUSED,	/* others may yet be taken */
	DELIVERY_FAILED,	/* nothing will be */
};

struct pyroscope;

/* Finds the mistakes that a user may have typed. */
bool pyroscope_check(const struct pyroscope_options *options, struct error *error);
/* `options` must outlive it. */
struct pyroscope *pyroscope_new(const struct pyroscope_options *options, struct error *error);
void pyroscope_free(struct pyroscope *server);
DEFINE_CLEANUP(struct pyroscope, pyroscope_free)

/* False if the server has said that it takes nothing from that moment on the wall clock. */
bool pyroscope_may_take(const struct pyroscope *server, int64_t moment);
/* Sends a pprof file, retrying as the options say. Anything but DELIVERY_DONE fills `error`. */
enum delivery pyroscope_send(struct pyroscope *server, const struct buffer *pprof, int64_t start,
			     int64_t end, struct error *error);
