/* docs/compiler-profiles.md gives the reason for each flag. */
#include "feedback/request.h"

#define GCC_WITH_VECTORISER_FAULT 12
/* Clang 14 has no flag of its own for this, and a link with the same flags would warn of it. */
#define FLOW_INFERENCE \
	"--start-no-unused-arguments -mllvm -sample-profile-use-profi --end-no-unused-arguments"

static const char *const flags_of_every_step[] = {
	[PGO_LLVM] = "-g -fdebug-info-for-profiling",
	[PGO_AUTOFDO] = "-g",
	[PGO_GCDA] = "-g -no-integrated-cpp",
};

static void print_use_flags(const struct pgo_request *request)
{
	if (request->format == PGO_GCDA)
		printf(" -fprofile-use -fprofile-correction -fprofile-partial-training");
	else if (request->format == PGO_LLVM)
		printf(" -fprofile-sample-use=%s -fprofile-sample-accurate " FLOW_INFERENCE,
		       request->output);
	else
		printf(" -fauto-profile=%s", request->output);
	if (request->gcc_version == GCC_WITH_VECTORISER_FAULT)
		printf(" -fvect-cost-model=very-cheap");
}

void pgo_print_flags(const struct pgo_request *request)
{
	printf("%s", flags_of_every_step[request->format]);
	if (request->flags_of == STEP_NOTES)
		printf(" -fprofile-generate -ftest-coverage -fdump-ipa-profile-lineno-blocks-details-asmname");
	else if (request->flags_of == STEP_USE)
		print_use_flags(request);
	printf("\n");
}
