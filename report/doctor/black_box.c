#include "base/text.h"
#include "control/client.h"
#include "doctor/findings.h"

/* Only the service knows whether it has got the device open. */
static const char *find_problem(struct buffer *status)
{
	struct control_request request = { .verb = CONTROL_STATUS };
	const char *key, *value;
	struct error error;

	if (control_ask(control_socket_path(NULL), request, status, &error) && *buffer_text(status))
		for (char *rest = (char *)status->items; control_next_status(&rest, &key, &value);)
			if (!strcmp(key, "black_box_problem"))
				return value;
	if (access("/dev/pmsg0", F_OK) < 0)
		return "there is no /dev/pmsg0; it needs carom-pstore.cfg in the kernel, and a ramoops node";
	return "the kernel has /dev/pmsg0, but caromd does not answer; see 'carom status'";
}

void examine_black_box(struct findings *findings)
{
	CLEANUP(buffer_free) struct buffer status = { 0 };
	const char *problem = find_problem(&status);

	findings->is_black_box_armed = !*problem;
	snprintf(findings->black_box, sizeof(findings->black_box), "%s%s",
		 *problem ? "not armed: " : "armed: the last seconds go to pstore", problem);
}
