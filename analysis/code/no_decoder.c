/* Stands in for decoder.c in a build without capstone. */
#include "code/decoder.h"

const bool decoder_is_built_in = false;

struct decoder *decoder_new(UNUSED enum instruction_set set, struct error *error)
{
	error_format(
		error, 0,
		"this carom was built without capstone and cannot read machine code; copy the store to a host whose carom has it");
	return NULL;
}

void decoder_free(UNUSED struct decoder *decoder)
{
}

bool decoder_next(UNUSED struct decoder *decoder, UNUSED struct reader *bytes,
		  UNUSED uint64_t address, UNUSED struct instruction *instruction)
{
	return false;
}

const char *decoder_text(UNUSED struct decoder *decoder)
{
	return "";
}
