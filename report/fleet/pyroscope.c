#include "fleet/pyroscope.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <jansson.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/quantity.h"
#include "base/text.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define BOM "\xef\xbb\xbf"
#define MAX_ANSWER 8192
#define MAX_DELAY (2 * MINUTE)

DEFINE_CLEANUP(CURLU, curl_url_cleanup)

struct pyroscope {
	const struct pyroscope_options *options;
	CURL *curl;
	CURLU *url;
	struct curl_slist *headers;
	struct buffer answer;
	char failure[CURL_ERROR_SIZE];
	int64_t window_start, window_end;
	bool has_refused; /* after all retries, so that more refusals get none */
};

static bool is_made_of(const char *text, size_t length, const char *characters)
{
	return length && strspn(text, characters) >= length;
}

static bool has_part(CURLU *url, CURLUPart which)
{
	char *part = NULL;
	bool has = curl_url_get(url, which, &part, 0) == CURLUE_OK;

	curl_free(part);
	return has;
}

/* Messages never repeat the URL, which may hold a password. */
static bool check_url(const char *text, struct error *error)
{
	CLEANUP(curl_url_cleanupp) CURLU *url = curl_url();

	if (strncasecmp(text, "http://", 7) && strncasecmp(text, "https://", 8))
		return fail(error,
			    "the server's URL comes first, and starts with https:// or http://");

	CURLUcode result = url ? curl_url_set(url, CURLUPART_URL, text, 0) : CURLUE_OUT_OF_MEMORY;

	if (result != CURLUE_OK)
		return fail(error, "the URL is not valid: %s", curl_url_strerror(result));
	if (has_part(url, CURLUPART_USER))
		return fail(
			error,
			"every user can read a command line; put USER:PASSWORD in a file, and give that with --credentials");
	return !has_part(url, CURLUPART_QUERY) ||
	       fail(error, "the URL must have no '?' part; use --name and --label");
}

bool pyroscope_check(const struct pyroscope_options *options, struct error *error)
{
	if (!is_made_of(options->name, strlen(options->name), LETTERS DIGITS "_.-/"))
		return fail(error, "--name takes letters, digits and _.-/ only, not '%s'",
			    options->name);
	if (options->tenant &&
	    !is_made_of(options->tenant, strlen(options->tenant), LETTERS DIGITS "!-_.*'()"))
		return fail(error, "--tenant takes letters, digits and !-_.*'() only, not '%s'",
			    options->tenant);
	vec_for_each(label, &options->labels) {
		size_t length = strcspn(*label, "=");

		/* The API has no way to quote a value. */
		if (!is_made_of(*label, length, LETTERS DIGITS "_") || strspn(*label, DIGITS) ||
		    !strncmp(*label, "__", 2) || strlen(*label) < length + 2 ||
		    strpbrk(*label, ",{}"))
			return fail(
				error,
				"--label takes KEY=VALUE, with a key like site_2 and a value with none of ,{} in it, not '%s'",
				*label);
	}
	return check_url(options->url, error);
}

static bool add_header(struct pyroscope *server, const char *name, const char *value)
{
	CLEANUP(buffer_free) struct buffer line = { 0 };

	buffer_printf(&line, "%s%s", name, value);

	struct curl_slist *headers = curl_slist_append(server->headers, buffer_text(&line));

	server->headers = headers ?: server->headers;
	return headers && !line.failed;
}

static bool use_credentials(struct pyroscope *server, const char *path, struct error *error)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	CLEANUP(buffer_free) struct buffer scratch = { 0 };

	if (!file_read(&text, "%s", path))
		return fail_errno(error, "cannot read --credentials %s", path);

	bool is_text = strlen(buffer_text(&text)) == text.count && text.count;
	char *secret = is_text ? (char *)text.items : NULL;

	if (secret)
		secret = text_trim(secret + (strncmp(secret, BOM, 3) ? 0 : 3));
	if (!secret || !*secret || strcmp(text_printable(&scratch, secret, ""), secret))
		return fail(error, "%s must hold one line of UTF-8: USER:PASSWORD, or a token",
			    path);
	if (strncasecmp(server->options->url, "https", 5))
		notice(&server->options->notices,
		       "the credentials travel unencrypted; use an https:// URL");
	if (!strncasecmp(secret, "Bearer ", 7))
		secret = text_trim(secret + 7);
	else if (strchr(secret, ':'))
		return (!curl_easy_setopt(server->curl, CURLOPT_USERNAME, strsep(&secret, ":")) &&
			!curl_easy_setopt(server->curl, CURLOPT_PASSWORD, secret)) ||
		       fail_memory(error);
	return add_header(server, "Authorization: Bearer ", secret) || fail_memory(error);
}

static size_t keep_answer(const char *bytes, size_t size, size_t count, void *context)
{
	struct buffer *answer = context;

	buffer_bytes(answer, bytes, MIN(size * count, MAX_ANSWER - answer->count));
	return size * count;
}

static bool add_parameter(CURLU *url, const char *parameter)
{
	return curl_url_set(url, CURLUPART_QUERY, parameter, CURLU_APPENDQUERY | CURLU_URLENCODE) ==
	       CURLUE_OK;
}

/* All of the URL but the times. */
static bool make_url(struct pyroscope *server)
{
	const struct pyroscope_options *options = server->options;
	CLEANUP(buffer_free) struct buffer text = { 0 };

	buffer_bytes(&text, options->url, strcspn(options->url, "#"));
	while (text_ends_with(buffer_text(&text), "/"))
		text.count--;
	if (!text_ends_with(strstr(buffer_text(&text), "//") + 2, "/ingest"))
		buffer_printf(&text, "/ingest");
	if (curl_url_set(server->url, CURLUPART_URL, buffer_text(&text), 0) != CURLUE_OK)
		return false;
	text.count = 0;
	buffer_printf(&text, "name=%s{", options->name);
	vec_for_each(label, &options->labels)
		buffer_printf(&text, "%s%s", label == options->labels.items ? "" : ",", *label);
	buffer_printf(&text, "}");
	return add_parameter(server->url, buffer_text(&text)) && !text.failed &&
	       add_parameter(server->url, "format=pprof") &&
	       add_parameter(server->url, "spyName=carom");
}

static bool set_up(struct pyroscope *server, struct error *error)
{
	const struct pyroscope_options *options = server->options;
	CURL *curl = server->curl;

	if (!curl || !server->url || !make_url(server) ||
	    !add_header(server, "Content-Type: ", "application/octet-stream") ||
	    (options->tenant && !add_header(server, "X-Scope-OrgID: ", options->tenant)))
		return fail_memory(error);
	if (options->credentials && !use_credentials(server, options->credentials, error))
		return false;
	if (options->ca_file && access(options->ca_file, R_OK) < 0)
		return fail_errno(error, "cannot read --ca-file %s", options->ca_file);
	if (options->ca_file)
		curl_easy_setopt(curl, CURLOPT_CAINFO, options->ca_file);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, server->headers);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "carom/" PACKAGE_VERSION);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_answer);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, &server->answer);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, server->failure);
	/* A slow link may take as long as it needs; a dead one may not. */
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 30L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, 60L);
	return true;
}

struct pyroscope *pyroscope_new(const struct pyroscope_options *options, struct error *error)
{
	CLEANUP(pyroscope_freep) struct pyroscope *server = calloc(1, sizeof(*server));

	if (!server) {
		error_format(error, ENOMEM, "cannot start pushing");
		return NULL;
	}
	*server = (struct pyroscope){ .options = options,
				      .curl = curl_easy_init(),
				      .url = curl_url(),
				      .window_start = INT64_MIN,
				      .window_end = INT64_MAX };
	return set_up(server, error) ? TAKE(server) : NULL;
}

void pyroscope_free(struct pyroscope *server)
{
	if (!server)
		return;
	curl_easy_cleanup(server->curl);
	curl_url_cleanup(server->url);
	curl_slist_free_all(server->headers);
	buffer_free(&server->answer);
	free(server);
}

bool pyroscope_may_take(const struct pyroscope *server, int64_t moment)
{
	return server->window_start <= moment && moment <= server->window_end;
}

/* The server's words are "... the ingestion window starts at 2026-03-01 03:10:00.5 +0000 UTC". */
static void read_window_edge(const char *message, const char *words, int64_t *edge)
{
	const char *found = strstr(message, words);
	struct tm parts = { 0 };

	if (found && strptime(found + strlen(words), "%Y-%m-%d %H:%M:%S", &parts) &&
	    parts.tm_year >= 0 && parts.tm_year < 300)
		*edge = (int64_t)timegm(&parts) * SECOND;
}

static const char *advice_for(long status)
{
	if (status == 401 || status == 403)
		return "\nCheck --credentials, and --tenant if the server has several.";
	if (status / 100 == 3 || status == 404 || status == 405)
		return "\nCheck the URL. Redirections are not followed, so that credentials go nowhere else.";
	return "";
}

static enum delivery judge_answer(struct pyroscope *server, long status, bool *is_passing,
				  struct error *error)
{
	json_t *answer = json_loads(buffer_text(&server->answer), 0, NULL);
	const char *message = json_string_value(json_object_get(answer, "message"))
				      ?: buffer_text(&server->answer);
	const char *window = strstr(message, "is outside of ingestion window");
	/* It answers 422 for a bad profile, and also when its own storage is out of reach. */
	bool is_about_profile = status == 400 || status == 413 || status == 422;

	error_format(error, 0, "the server answered %ld: %.*s%s", status,
		     (int)MIN(strcspn(message, "\r\n"), 500), message, advice_for(status));
	if (window) {
		read_window_edge(window, " starts at ", &server->window_start);
		read_window_edge(window, " ends at ", &server->window_end);
	}
	*is_passing = !window && (status == 408 || status == 429 || status >= 500 ||
				  (status == 422 && !server->has_refused));
	json_decref(answer);
	if (window)
		return DELIVERY_OUT_OF_WINDOW;
	return is_about_profile ? DELIVERY_REFUSED : DELIVERY_FAILED;
}

static enum delivery post(struct pyroscope *server, bool *is_passing, struct error *error)
{
	long status = 0;

	server->answer.count = 0;
	*server->failure = 0;

	CURLcode result = curl_easy_perform(server->curl);
	bool is_trust =
		result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE;

	curl_easy_getinfo(server->curl, CURLINFO_RESPONSE_CODE, &status);
	/* It has the profile, even if the rest of its answer was lost. */
	if (status / 100 == 2)
		return DELIVERY_DONE;
	if (result == CURLE_OK)
		return judge_answer(server, status, is_passing, error);
	error_format(
		error, 0, "cannot reach the server: %s%s",
		*server->failure ? server->failure : curl_easy_strerror(result),
		is_trust
			? "\nCheck this machine's clock, and give a private authority's certificate with --ca-file."
			: "");
	*is_passing = !is_trust;
	return DELIVERY_FAILED;
}

/* False if it is not worth waiting. */
static bool wait_to_retry(const struct pyroscope *server, int64_t delay, const struct error *error)
{
	curl_off_t asked = 0;

	curl_easy_getinfo(server->curl, CURLINFO_RETRY_AFTER, &asked);
	if (asked > MAX_DELAY / SECOND || *server->options->is_stopping)
		return false;
	/* Up to a quarter more, so that a fleet that failed together does not return together. */
	delay = MAX(delay, (int64_t)asked * SECOND);
	delay += delay / 4000 * (clock_ns(CLOCK_MONOTONIC) / 1000 % 1000);
	notice(&server->options->notices, "%s; trying again in %s", error->message,
	       format_duration(delay).text);
	nanosleep(&(struct timespec){ (time_t)(delay / SECOND), (long)(delay % SECOND) }, NULL);
	return !*server->options->is_stopping;
}

enum delivery pyroscope_send(struct pyroscope *server, const struct buffer *pprof, int64_t start,
			     int64_t end, struct error *error)
{
	CLEANUP(curl_url_cleanupp) CURLU *url = curl_url_dup(server->url);
	int64_t delay = MIN(server->options->retry_delay, MAX_DELAY);
	enum delivery delivery;
	char from[32], until[32];

	snprintf(from, sizeof(from), "from=%" PRId64, MAX(start, 0) / SECOND);
	snprintf(until, sizeof(until), "until=%" PRId64, howmany(MAX(end, 0), SECOND));
	if (!url || !add_parameter(url, from) || !add_parameter(url, until)) {
		error_format(error, ENOMEM, "cannot make a request");
		return DELIVERY_FAILED;
	}
	curl_easy_setopt(server->curl, CURLOPT_CURLU, url);
	curl_easy_setopt(server->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)pprof->count);
	curl_easy_setopt(server->curl, CURLOPT_POSTFIELDS, pprof->items);
	for (uint64_t retries = server->options->retries;; delay = MIN(2 * delay, MAX_DELAY)) {
		bool is_passing = false;

		delivery = post(server, &is_passing, error);
		if (!is_passing || !retries-- || !wait_to_retry(server, delay, error))
			break;
	}
	curl_easy_setopt(server->curl, CURLOPT_CURLU, NULL);
	server->has_refused |= delivery == DELIVERY_REFUSED;
	return delivery;
}
