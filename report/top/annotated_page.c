#include "top/annotated_page.h"

#include "annotate/options.h"
#include "annotate/print.h"

static void add_paragraph(void *text, const char *message)
{
	buffer_printf(text, "\n%s\n", message);
}

/* Notes go under the title, since the end of the page may be far away. */
static void fill_page(struct buffer *page, const struct annotation *annotation, const char *notes)
{
	CLEANUP(buffer_free) struct buffer listing = { 0 };

	annotation_print(annotation, &listing);

	const char *text = buffer_text(&listing), *rest = strchrnul(text, '\n');

	buffer_printf(page, "%.*s\n%s%s", (int)(rest - text), text, notes, rest + !!*rest);
}

void annotate_selected(struct top_view *view, UNUSED int unused)
{
	const struct listing_row *row = view_selected(view);
	const struct place *place = &view_step(view)->place;

	if (!row || !row->entity || place->by != GROUP_FUNCTION) {
		view->hint = "Move to a function first; f lists them";
		return;
	}

	CLEANUP(buffer_free) struct buffer notes = { 0 };
	CLEANUP(annotation_free) struct annotation annotation = { 0 };
	struct profile scoped = *view->snapshot.profile;
	CLEANUP(freep) struct amount *amounts = listing_amounts_in_scope(&scoped, place);
	struct annotation_request request = { .name = listing_name(&view->listing, row),
					      .object = listing_object(&view->listing, row),
					      .event = view->listing.breakdown.events[0],
					      .wants_source = true,
					      .wants_code = true,
					      .context = DEFAULT_CONTEXT,
					      .search = view->source_search,
					      .notices = { add_paragraph, &notes } };
	struct error error;

	request.search.symbols = &view->input->symbols;
	scoped.amounts.items = amounts;
	if (amounts ? annotation_build(&annotation, &scoped, view->symbolizer, &request, &error)
		    : fail_memory(&error))
		fill_page(&view->page, &annotation, buffer_text(&notes));
	else
		buffer_printf(&view->page, "Nothing to annotate\n\n%s", error.message);
}
