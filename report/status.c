#include "base/clock.h"
#include "base/quantity.h"
#include "base/text.h"
#include "cli/cli.h"
#include "control/client.h"
#include "store/store_reader.h"
#include "view/json_output.h"

static bool is_number(const char *key)
{
	static const char *const texts[] = { "version", "mode",		 "events",
					     "store",	"board",	 "phase",
					     "caveat",	"store_problem", "black_box_problem" };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (!strcmp(key, texts[i]))
			return false;
	return true;
}

/* Adds the store's size and age, which the daemon need not be held up for. */
static void add_store(json_t *status, const char *path)
{
	struct store_query nothing = { .since = INT64_MAX, .until = INT64_MAX };
	struct store_findings findings = { 0 };
	struct error error;

	if (!store_visit(path, &nothing, NULL, NULL, &findings, &error)) {
		text_print_message("%s", error.message);
		return;
	}
	json_object_set_new(status, "store_bytes", json_integer((json_int_t)findings.bytes));
	json_object_set_new(status, "oldest",
			    findings.stored_intervals ? json_integer(findings.stored_start / SECOND)
						      : json_null());
}

static json_t *parse_status(char *body)
{
	json_t *status = json_object();
	const char *key, *value;

	while (control_next_status(&body, &key, &value)) {
		json_object_set_new(
			status, key,
			(is_number(key) ? json_loads(value, JSON_DECODE_ANY, NULL) : NULL)
				?: json_text(value));
		if (!strcmp(key, "store"))
			add_store(status, value);
	}
	return status;
}

static const char *text_of(const json_t *status, const char *key)
{
	return json_string_value(json_object_get(status, key)) ?: "";
}

static double number_of(const json_t *status, const char *key)
{
	return json_number_value(json_object_get(status, key));
}

static struct short_text size_of(const json_t *status, const char *key)
{
	return format_size((uint64_t)number_of(status, key));
}

static void print_if_set(const json_t *status, const char *title, const char *key)
{
	if (*text_of(status, key))
		printf("%-9s %s\n", title, text_of(status, key));
}

static void print_status(const json_t *status)
{
	printf("caromd    %s, PID %.0f, up for %s\n", text_of(status, "version"),
	       number_of(status, "pid"),
	       format_duration((int64_t)(number_of(status, "uptime_seconds") * SECOND)).text);
	printf("Mode      %s (%s)\n", text_of(status, "mode"), text_of(status, "events"));
	print_if_set(status, "", "caveat");
	printf("Rate      %.0f Hz a core", number_of(status, "rate"));
	if (number_of(status, "rate_divisor") > 1)
		printf(", lowered from %.0f Hz to keep within the CPU budget",
		       number_of(status, "configured_rate"));
	printf("\nSamples   %.0f taken, %.0f lost, %.0f dropped; throttled %.0f times; %.1f s of gaps\n",
	       number_of(status, "samples"), number_of(status, "lost"),
	       number_of(status, "dropped"), number_of(status, "throttled"),
	       number_of(status, "gap_seconds"));
	printf("CPU       %.2f%% of all cores", number_of(status, "cpu_percent"));
	if (number_of(status, "cpu_budget_percent") > 0)
		printf(" (budget %g%%)", number_of(status, "cpu_budget_percent"));
	printf("\nMemory    %s (peak %s)\n", size_of(status, "memory_bytes").text,
	       size_of(status, "peak_memory_bytes").text);
	printf("Store     %s, %s of %s", text_of(status, "store"),
	       size_of(status, "store_bytes").text, size_of(status, "store_limit_bytes").text);
	if (number_of(status, "store_room_bytes") < number_of(status, "store_limit_bytes"))
		printf("; the disk has room for %s", size_of(status, "store_room_bytes").text);
	putchar('\n');
	print_if_set(status, "Problem", "store_problem");
	printf("Written   %s, which is %s a day\n", size_of(status, "bytes_written").text,
	       size_of(status, "bytes_per_day").text);
	printf("Oldest    %s\n",
	       json_is_integer(json_object_get(status, "oldest"))
		       ? format_time((int64_t)number_of(status, "oldest") * SECOND).text
		       : "no interval is finished yet");
	printf("Black box %s%s\n",
	       *text_of(status, "black_box_problem") ? "in memory only: " : "armed",
	       text_of(status, "black_box_problem"));
	if (number_of(status, "realtime_priority") > 0)
		printf("Priority  real-time %.0f, when starved\n",
		       number_of(status, "realtime_priority"));
	print_if_set(status, "Phase", "phase");
}

static int run(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{ "socket", required_argument, NULL, 's' },
		{ "format", required_argument, NULL, 'f' },
		CLI_HELP_OPTION,
		{ 0 },
	};
	CLEANUP(buffer_free) struct buffer body = { 0 };
	const char *socket = NULL;
	bool wants_json = false;
	struct error error;

	for (int option; (option = cli_next_option(command, argc, argv, "", options)) >= 0;) {
		if (option == 's')
			socket = optarg;
		else
			wants_json = cli_wants_json(command, optarg);
	}
	cli_refuse_arguments(command, argc, argv);
	if (!control_ask(control_socket_path(socket),
			 (struct control_request){ .verb = CONTROL_STATUS }, &body, &error))
		return cli_finish(false, &error);

	json_t *status = parse_status(*buffer_text(&body) ? (char *)body.items : NULL);

	bool is_writing = !*text_of(status, "store_problem");

	if (!wants_json && status) {
		print_status(status);
		json_decref(status);
	} else if (!json_print(status)) {
		return cli_finish(fail_memory(&error), &error);
	}
	return cli_finish(is_writing || fail(&error, "history is not being written"), &error);
}

const struct command status_command = {
	.name = "status",
	.summary = "Show how the service is doing, and what it costs",
	.usage =
		"Usage: carom status [--socket PATH] [--format text|json]\n"
		"\n"
		"The socket is $CAROM_SOCKET if that is set, else " DEFAULT_SOCKET_PATH ".\n"
		"The exit status is 1 while the service does not answer, or cannot write its history.\n"
		"\n"
		"Example: carom status --format json | jq .lost\n",
	.run = run,
};
