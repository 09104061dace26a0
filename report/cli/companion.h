/*
 * Commands whose libraries a small board goes without are programs of their own: "carom push" runs
 * carom-push from carom's own folder. So one build can be packaged with them or without.
 */
#pragma once

#include "cli/cli.h"

#define EXPORT_SUMMARY "Write the samples for Google's pprof or the Firefox Profiler"
#define PUSH_SUMMARY "Send the samples to Grafana Pyroscope"

/* The main() of such a program. */
int companion_main(const struct command *command, int argc, char **argv);
