/* What a reading command asks of the running service. */
#pragma once

#include "store/store_reader.h"

/* Where the service keeps its history, or would if it ran. To be freed; NULL without memory. */
char *service_store_path(void);
/*
 * If the service is writing one of `paths`: a pack in memory, with the interval that it has not
 * yet written. Otherwise -1, also if it does not answer.
 */
int service_fetch_open_interval(const char *const *paths, size_t count);
