/* The child that may open other users' files. It parses nothing, and passes read-only descriptors.
 */
#pragma once

#include "base/error.h"
#include "harvest/targets.h"

struct broker {
	pid_t pid;
	int socket;
	bool is_late; /* an answer is still owed */
};

bool broker_start(struct broker *broker, const struct harvest_targets *targets,
		  struct error *error);
void broker_stop(struct broker *broker);
bool broker_has_died(struct broker *broker);
struct proc_opener broker_opener(struct broker *broker);
