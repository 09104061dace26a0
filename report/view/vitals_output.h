/* Vital signs in words and in JSON, the same for every view. */
#pragma once

#include "base/quantity.h"
#include "view/growth.h"
#include "view/json_output.h"

struct vital_label {
	const char *name, *unit_name;
	double unit;
	enum vital which;
	int decimals;
};

/* The signs that are shown as they are stored. The last has no name. */
extern const struct vital_label vital_labels[];

/* False if it was not counted, or nothing was read. */
bool vitals_l2_hit_percent(const struct vitals *vitals, double *percent);
struct short_text format_resident_size(uint32_t kibibytes);
/* Such as "2.3 MiB a minute". */
struct short_text format_growth_pace(double bytes_per_second);
/* Appends the means of all that is known, such as "Available 312.0 MiB, Clock 996 MHz". */
void vitals_describe(const struct vitals *vitals, struct buffer *text);

/* docs/vital-signs.md lists the keys. NULL when memory runs out. */
json_t *vitals_json(const struct vitals *vitals);
json_t *growers_json(const struct growers *growers);
