#include "annotate/rows.h"

#include "symbols/demangle.h"

uint32_t annotation_add_string(struct annotation *annotation, const char *text)
{
	return intern_add_string(&annotation->strings, text ?: "");
}

static uint32_t add_path(struct annotation *annotation, struct binary *binary, uint64_t address,
			 const char *file)
{
	const char *folder =
		file && *file != '/' ? debug_info_folder(binary_debug_info(binary), address) : NULL;

	return file ? annotation_add_string(annotation,
					    source_path_join(&annotation->scratch, folder, file))
		    : 0;
}

bool origin_find(struct annotation *annotation, const struct annotated_function *function,
		 uint64_t address, struct origin *origin)
{
	struct source_location chain[MAX_INLINE_DEPTH];
	size_t count = binary_locate(function->binary, address, chain);
	const struct symbol *symbol = binary_symbol(function->binary, address);

	origin->length = 0;
	/* Reports go by the symbol, which may be another name for the same code. */
	if (count && symbol)
		chain[count - 1].function = symbol->name;
	for (size_t i = count; i--;) {
		uint32_t name = annotation_add_string(
			annotation, shown_function(&annotation->scratch, &chain[i]));

		if (!origin->length && name != function->name)
			continue;
		if (!origin->length)
			origin->function_line = chain[i].function_line;
		origin->places[origin->length++] = (struct code_place){
			name, add_path(annotation, function->binary, address, chain[i].file),
			chain[i].line
		};
	}
	return count;
}

uint32_t annotation_line_text(struct annotation *annotation, struct code_place place)
{
	const struct source_file *file =
		source_files_get(&annotation->files, &annotation->request->search,
				 annotation_string(annotation, place.file));

	annotation->failed |= !file;
	return file ? annotation_add_string(annotation, source_file_line(file, place.line)) : 0;
}

void rows_add(struct annotation *annotation, struct annotation_rows *rows,
	      struct annotation_row row)
{
	annotation->failed |= !vec_push(&rows->all, row);
}

static bool is_counted(const struct annotation_row *row)
{
	return row->kind == ROW_INSTRUCTION || row->kind == ROW_DATA ||
	       (row->kind == ROW_LINE && !row->depth);
}

static bool is_heading(const struct annotation_row *row)
{
	return row->kind == ROW_FILE || row->kind == ROW_SYMBOL;
}

static void keep_near_samples(const struct annotation_rows *rows, size_t context, bool goes_back,
			      bool *is_kept)
{
	size_t count = rows->all.count, left = 0;

	for (size_t step = 0; step < count; step++) {
		size_t i = goes_back ? count - 1 - step : step;
		const struct annotation_row *row = &rows->all.items[i];

		if (!amount_is_empty(row->amount) || is_heading(row)) {
			is_kept[i] = true;
			left = is_heading(row) ? 0 : context;
		} else if (left && is_counted(row)) {
			is_kept[i] = true;
			left--;
		}
	}
}

void rows_shorten(struct annotation *annotation, struct annotation_rows *rows)
{
	CLEANUP(freep) bool *is_kept = calloc(rows->all.count + 1, sizeof(*is_kept));
	struct annotation_rows kept = { 0 };
	const struct annotation_row *all = rows->all.items;
	size_t origin_start = 0, origin_end = 0; /* the rows of an origin that is not yet shown */
	bool is_in_gap = false;

	annotation->failed |= !is_kept;
	if (!is_kept || annotation->request->context == SIZE_MAX)
		return;
	keep_near_samples(rows, annotation->request->context, false, is_kept);
	keep_near_samples(rows, annotation->request->context, true, is_kept);
	for (size_t i = 0; i < rows->all.count; i++) {
		if (all[i].kind == ROW_ORIGIN) {
			origin_start = origin_end == i && origin_start < i ? origin_start : i;
			origin_end = i + 1;
			continue;
		}
		if (!is_kept[i] && !is_in_gap)
			rows_add(annotation, &kept, (struct annotation_row){ .kind = ROW_GAP });
		is_in_gap = !is_kept[i];
		if (is_in_gap)
			continue;
		for (; origin_start < origin_end; origin_start++)
			if (all[i].kind == ROW_INSTRUCTION)
				rows_add(annotation, &kept, all[origin_start]);
		rows_add(annotation, &kept, all[i]);
	}
	vec_free(&rows->all);
	*rows = kept;
}
