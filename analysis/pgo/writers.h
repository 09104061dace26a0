/* The compilers' formats. Each appends a finished profile to `out`. */
#pragma once

#include "pgo/line_profile.h"

#define AFDO_MAGIC 0x67636461

/* Text, which -fprofile-sample-use reads as it is. */
void write_llvm_text(const struct line_profile *profile, struct buffer *out);

/* The version of .afdo that this major version of GCC insists on. */
unsigned afdo_version_for(unsigned gcc_version);
void write_afdo(const struct line_profile *profile, unsigned version, struct buffer *out);
