#include "top/health.h"

#include "top/terminal.h"
#include "view/vitals_output.h"

#define LINES_FOR_VITALS 16
#define LINES_FOR_RESIDENTS 20

/* Only whole entries are drawn. Returns the next column. */
static int draw_entry(int y, int x, enum style style, const char *text)
{
	if (x + terminal_width(text) > COLS)
		return COLS;
	return terminal_put(y, x, COLS, style, text);
}

static void draw_residents(const struct residents *list, const struct growers *growers, int y)
{
	int x = terminal_printf(y, 1, STYLE_ACCENT, "Resident:");
	char text[160];

	for (const struct grower *one = growers->all; one < growers->all + growers->count; one++) {
		snprintf(text, sizeof(text), " %.15s %s (grows %s) ", one->resident.process,
			 format_resident_size(one->resident.size).text,
			 format_growth_pace(one->bytes_per_second).text);
		if (one->bytes_per_second > 0)
			x = draw_entry(y, x, STYLE_HIGH, text);
	}
	for (const struct resident *one = list->all; one < list->all + list->count; one++) {
		snprintf(text, sizeof(text), " %.15s %s ", one->process,
			 format_resident_size(one->size).text);
		if (growers_pace_of(growers, one) <= 0)
			x = draw_entry(y, x, STYLE_PLAIN, text);
	}
}

int health_draw(const struct vitals *vitals, const struct growers *growers, int y)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	vitals_describe(vitals, &text);
	if (text.count && LINES >= LINES_FOR_VITALS)
		terminal_put(y++, 1, COLS, STYLE_PLAIN, buffer_text(&text));
	if (vitals->residents.count && LINES >= LINES_FOR_RESIDENTS)
		draw_residents(&vitals->residents, growers, y++);
	return y;
}
