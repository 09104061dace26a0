/* A daemon's reload, on a kernel that refuses what each test says. */
#include "fake_kernel.h"

#include "base/text.h"
#include "daemon.h"

#define FIRST_SETTINGS "[sampling]\nevents = cpu-clock:u\nrate = 200\n"
#define SMALLER_STORE "[store]\nmax_size = 256KiB\n"

struct rig {
	struct config_source source;
	struct daemon *daemon;
	struct buffer log;
};

static void keep_message(void *log, const char *message)
{
	buffer_printf(log, "%s\n", message);
}

static void write_settings(const char *text)
{
	FILE *file = fopen("conf", "w");

	fputs(text, file);
	fclose(file);
}

static void start(struct rig *rig)
{
	static struct config config;
	struct error error;

	rig->source = (struct config_source){ "conf", "store", "socket", getpid(), false };
	write_settings(FIRST_SETTINGS);
	assert_works(config_load, &rig->source, &config);
	rig->daemon = daemon_new(&rig->source, &config,
				 (struct notices){ .receive = keep_message, .context = &rig->log });
	rig->daemon->helper =
		file_helper_start(&(struct file_helper_options){ .name = "test-files" }, &error);
	assert_works(daemon_start, rig->daemon);
}

static void rig_free(struct rig *rig)
{
	assert_true(daemon_free(rig->daemon));
	buffer_free(&rig->log);
}

static void reload(struct rig *rig, const char *settings, const char *outcome)
{
	write_settings(settings);
	rig->log.count = 0;
	assert_works(daemon_reload, rig->daemon);
	if (!strstr(buffer_text(&rig->log), outcome))
		assert_string_equal(buffer_text(&rig->log), outcome);
}

static void assert_unchanged(const struct rig *rig)
{
	assert_int_equal(rig->daemon->config.max_size, 64 << 20);
	assert_int_equal(recorder_rate(rig->daemon->recorder), 200);
}

static void good_settings_are_all_applied(UNUSED void **state)
{
	CLEANUP(rig_free) struct rig rig = { 0 };

	start(&rig);
	reload(&rig, "[sampling]\nevents = cpu-clock:u\nrate = 50\n" SMALLER_STORE, "reloaded");
	assert_int_equal(rig.daemon->config.max_size, 256 << 10);
	assert_int_equal(recorder_rate(rig.daemon->recorder), 50);
}

static void settings_that_the_kernel_refuses_at_the_start_change_nothing(UNUSED void **state)
{
	CLEANUP(rig_free) struct rig rig = { 0 };

	start(&rig);
	fake.refused_period = SECOND / 50;
	reload(&rig, "[sampling]\nevents = cpu-clock:u\nrate = 50\n" SMALLER_STORE,
	       "old settings stay");
	assert_unchanged(&rig);
}

static void settings_that_are_known_to_be_wrong_leave_the_recorder_running(UNUSED void **state)
{
	CLEANUP(rig_free) struct rig rig = { 0 };

	start(&rig);
	recorder_set_divisor(rig.daemon->recorder, 2);
	reload(&rig, "[sampling]\nevents = instructions\n" SMALLER_STORE,
	       "cannot sample 'instructions'");
	reload(&rig, SMALLER_STORE "[service]\nuser = other\n", "only with a restart");
	reload(&rig, SMALLER_STORE "interval = soon\n", "conf:3");
	assert_int_equal(recorder_rate(rig.daemon->recorder), 100);
	assert_int_equal(rig.daemon->config.max_size, 64 << 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fake_test(good_settings_are_all_applied),
		fake_test(settings_that_the_kernel_refuses_at_the_start_change_nothing),
		fake_test(settings_that_are_known_to_be_wrong_leave_the_recorder_running),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
