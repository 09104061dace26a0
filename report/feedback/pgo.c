#include "feedback/request.h"

static int run(const struct command *command, int argc, char **argv)
{
	CLEANUP(input_free) struct input input = { 0 };
	CLEANUP(pgo_request_free) struct pgo_request request = { 0 };
	struct error error;

	pgo_request_parse(&request, &input, command, argc, argv);
	if (request.flags_of != STEP_NONE) {
		pgo_print_flags(&request);
		return cli_finish(true, &error);
	}
	return cli_finish((request.check ? pgo_check : pgo_convert)(&request, &input, &error),
			  &error);
}

const struct command pgo_command = {
	.name = "pgo",
	.summary = "Turn samples into a profile for the compiler",
	.usage =
		"Usage: carom pgo [STORE...] --binary FILE -o OUT [OPTION...]\n"
		"       carom pgo --format FORMAT --print-flags record|notes|use [-o OUT]\n"
		"       carom pgo --check PROFILE --binary FILE\n"
		"\n"
		"  --binary FILE               the program or library that ran, or its debug file; repeatable\n"
		"  -o, --output OUT            the profile; for gcda, the next build's folder of objects\n"
		"  --format llvm|gcc|gcda      for -fprofile-sample-use, -fauto-profile or GCC's -fprofile-use,\n"
		"                              which gains more; default: llvm or gcc, by who made FILE\n"
		"  --notes DIR                 for gcda: the objects of a compile with the flags for notes\n"
		"  --print-flags STEP          the compiler's flags for the build to record, notes or use\n"
		"  --check PROFILE             fail if it no longer fits the source that FILE was built from\n"
		"  --gcc-version N             the GCC that will read OUT; default: the one that made FILE\n"
		"  --counts inferred|raw       executions inferred from the control flow (default),\n"
		"                              or plain samples, which is all a build without capstone has\n"
		"  --order FILE                also write the hot functions in an order for the linker\n"
		"  --linker lld|gold|bfd       the one that will read it; default: lld\n"
		"  --compare PROFDATA          score the counts against clang's instrumented profile\n"
		"\n"
		"Samples of instructions are preferred to those of cycles or a timer, unless --event says.\n" INPUT_USAGE
		"\n"
		"Example: carom pgo board.store --binary build/server -o server.prof\n",
	.run = run,
};
