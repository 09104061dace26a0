/* Names the frames of profiles. Files stay open, so one symbolizer can serve many profiles. */
#pragma once

#include "symbols/binary.h"

struct symbolizer;

/* `options` must outlive it. NULL when memory runs out. */
struct symbolizer *symbolizer_new(const struct symbol_options *options);
void symbolizer_free(struct symbolizer *symbolizer);
DEFINE_CLEANUP(struct symbolizer, symbolizer_free)

/* NULL for an object that has no file, or when memory runs out. */
struct binary *symbolizer_binary(struct symbolizer *symbolizer, const struct profile *profile,
				 uint32_t object_id);

/*
 * Fills `chain` as debug_info_locate() does, and returns its length, which is at least 1. Names are
 * not demangled, and the last is NULL if it is not known. Inlined calls and lines come only
 * `with_source`, which is slower.
 */
size_t symbolizer_resolve(struct symbolizer *symbolizer, const struct profile *profile,
			  uint32_t frame_id, bool with_source,
			  struct source_location chain[MAX_INLINE_DEPTH]);

/* The name of a link in that frame's chain as every view shows it: OBJECT+0xSTART if it has none.
 */
const char *symbolizer_shown_name(struct buffer *scratch, struct symbolizer *symbolizer,
				  const struct profile *profile, const struct frame *frame,
				  const struct source_location *location);
/* Its name as the programmer wrote it, or "". */
const char *shown_function(struct buffer *scratch, const struct source_location *location);

/* Such as "libc.so.6" or "[kernel]". Replaces `scratch`, and returns the result. */
const char *object_short_name(struct buffer *scratch, const struct profile *profile,
			      uint32_t object_id);
