/* The version of the system's software, as os-release(5) gives it. */
#pragma once

#include "profile/span.h"

/* This machine's; empty if it has none. */
void os_release_read_version(char version[SPAN_NAME_SIZE]);
/* From the text of such a file, which is cut up. */
void os_release_parse_version(char *os_release, char version[SPAN_NAME_SIZE]);
