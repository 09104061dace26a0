#include "perf/pfm_events.h"

#include <ctype.h>
#include <string.h>

/* Keeps out libpfm4's copy of the kernel's header, which clashes with the real one. */
#define __PERFMON_PERF_EVENT_H__
#include <perfmon/pfmlib_perf_event.h>

#include "base/text.h"

/*
 * Only the codes are taken. The rest of libpfm4's perf_event_attr may have exclude bits, which a
 * Cortex-A9 refuses.
 */
bool pfm_events_find(const char *name, struct event *event)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t encoding = { .attr = &attr, .size = sizeof(encoding) };
	const char *pmu_end = strstr(name, "::");

	if (pfm_initialize() != PFM_SUCCESS ||
	    pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &encoding) !=
		    PFM_SUCCESS)
		return false;
	event->type = attr.type;
	event->config = attr.config;
	event->config1 = attr.config1;
	text_copy(event->name, sizeof(event->name), pmu_end ? pmu_end + 2 : name);
	for (char *next = event->name; *next; next++)
		*next = (char)toupper((unsigned char)*next);
	return true;
}

static void visit_event(const pfm_event_info_t *info,
			void (*visit)(void *context, const char *name, const char *description),
			void *context)
{
	char name[EVENT_NAME_SIZE];

	visit(context, info->name, info->desc);
	for (int i = 0; i < info->nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (pfm_get_event_attr_info(info->idx, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
		    mask.type == PFM_ATTR_UMASK) {
			snprintf(name, sizeof(name), "%s:%s", info->name, mask.name);
			visit(context, name, mask.desc);
		}
	}
}

void pfm_events_visit(void (*visit)(void *context, const char *name, const char *description),
		      void *context)
{
	if (pfm_initialize() != PFM_SUCCESS)
		return;
	for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (pfm_get_pmu_info(id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
		    pmu.type != PFM_PMU_TYPE_CORE)
			continue;
		for (int index = pmu.first_event; index >= 0; index = pfm_get_event_next(index)) {
			pfm_event_info_t info = { .size = sizeof(info) };

			if (pfm_get_event_info(index, PFM_OS_NONE, &info) == PFM_SUCCESS)
				visit_event(&info, visit, context);
		}
	}
}
