/*
 * What limits an answer, said in a few short lines so that it does not bury the answer. Like
 * standard error, there is one for the process.
 */
#pragma once

#include "base/error.h"
#include "base/intern.h"

/* Holds notices back, once each. After digest_print(), they are printed as they come. */
extern const struct notices digest_notices;

/* For -v: every notice is printed whole. */
void digest_be_verbose(void);
/* Prints the gist of the gravest. Unless NULL, `all` gets every notice whole, the gravest first. */
void digest_print(struct intern *all);
