/* Every call that reaches the kernel's events. They are alone in kernel.c, so a test can link its
 * own. */
#pragma once

#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "base/util.h"

/* A descriptor, or -1 with errno set. */
int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group);
/* `request` is a PERF_EVENT_IOC_ code; `argument` is a number or an address, as that code wants. */
bool perf_control(int fd, unsigned long request, uintptr_t argument);
/* All of the bytes, or false. */
bool perf_read(int fd, void *reading, size_t size);
/* NULL with errno set on failure. It is given back with munmap(). */
void *perf_map(int fd, size_t size);
