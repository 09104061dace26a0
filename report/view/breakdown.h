/*
 * A profile with names: a tree of entities (functions, objects, lines or label values) with the
 * samples that end at each node. Tables, trees and folded stacks are all read off it.
 */
#pragma once

#include "symbols/symbolizer.h"
#include "view/call_tree.h"
#include "view/grouping.h"

/* A profile with more events shows its first ones. */
#define BREAKDOWN_MAX_EVENTS 8

struct breakdown_options {
	enum grouping by;  /* GROUP_NONE counts as GROUP_FUNCTION */
	const char *event; /* the leading one */
	bool with_inlined; /* inlined functions get nodes of their own */
	bool is_folded;	   /* the process is the root, and entities are names alone */

	enum grouping root;  /* a label whose value is the root, or GROUP_NONE */
	uint32_t *row_nodes; /* unless NULL, gets the node of each row of the profile */
};

enum entity_kind {
	ENTITY_LABEL,
	ENTITY_CODE,
	ENTITY_KERNEL,
	ENTITY_ADDRESS, /* code with no name, as OBJECT+0x... */
	ENTITY_PLACE,	/* nothing but where it is, such as [anon] or [cut] */
};

/* But for the kind, these are numbers of strings; 0 is empty. */
struct entity {
	uint32_t kind;
	uint32_t name;
	uint32_t object, path, build_id;
	uint32_t function, file; /* of a line */
};

/* Node 0 is the root, and has no entity. A parent's number is below its children's. */
struct node {
	uint32_t parent;
	uint32_t entity : 31;
	uint32_t is_inlined : 1;
};

struct breakdown {
	struct intern strings, entities, nodes;
	size_t event_count;
	const char *events[BREAKDOWN_MAX_EVENTS]; /* they live as long as the profile */
	VEC(struct amount) self;		  /* by node, then by event */
	VEC(uint64_t)
	unnamed; /* by object of the profile: the weight of stacks with no name in it */
	bool failed;
};

/* Zero it first, and free it even on failure, which means that memory ran out. */
bool breakdown_build(struct breakdown *breakdown, const struct profile *profile,
		     struct symbolizer *symbolizer, const struct breakdown_options *options);
void breakdown_free(struct breakdown *breakdown);
/* Returns the child, whose `self` then exists. */
uint32_t breakdown_add_node(struct breakdown *breakdown, struct node node);

static inline const char *breakdown_string(const struct breakdown *breakdown, uint32_t id)
{
	return intern_key(&breakdown->strings, id);
}

static inline const struct entity *breakdown_entity(const struct breakdown *breakdown, uint32_t id)
{
	return intern_key(&breakdown->entities, id);
}

static inline const struct node *breakdown_node(const struct breakdown *breakdown, uint32_t id)
{
	return intern_key(&breakdown->nodes, id);
}

/* One for each event. */
static inline struct amount *breakdown_self(const struct breakdown *breakdown, uint32_t node)
{
	return breakdown->self.items + (size_t)node * breakdown->event_count;
}

static inline struct call_tree breakdown_tree(const struct breakdown *breakdown)
{
	return (struct call_tree){ &breakdown->nodes, breakdown->event_count,
				   breakdown->self.items };
}
