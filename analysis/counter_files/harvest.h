/* The counters that a command works on, and the places they come from. */
#pragma once

#include "counters/memory.h"
#include "counters/shape.h"
#include "store/store_reader.h"
#include "symbols/finder.h"

/* A zeroed one is empty. */
struct harvest {
	VEC(struct counters) objects;
	bool is_period;	    /* not the whole life of its processes */
	int64_t start, end; /* of that period, on the wall clock */
};

void harvest_free(struct harvest *harvest);
/* Takes over the counters, on failure too. */
bool harvest_take(struct harvest *harvest, struct counters *counters, struct error *error);
/* Frees one, and closes the gap. */
void harvest_remove(struct harvest *harvest, size_t index);

struct chosen_binary {
	const char *path;
	struct build_id identity;
};

struct harvest_request {
	struct symbol_options *symbols;
	const struct store_query *query; /* for stores */
	struct finder *finder;
	VEC(struct chosen_binary) binaries; /* none means all */
	uint64_t version;		    /* for LLVM's counters in a stripped file, or 0 */
	const struct notices *notices;
};

void harvest_request_free(struct harvest_request *request);
/* Also adds the file to the places where symbols are looked for. */
bool harvest_choose_binary(struct harvest_request *request, const char *path, struct error *error);
bool harvest_wants(const struct harvest_request *request, const struct build_id *identity);
/* Fails, with `place` in the message, unless there are counters, and some of each chosen binary. */
bool harvest_check_found(const struct harvest_request *request, const struct harvest *harvest,
			 const char *place, struct error *error);
void harvest_find_files(const struct harvest_request *request, const struct counter_shape *shape,
			struct found_files *files);
/* Finds the version word of LLVM's counters that were read without symbols. */
bool harvest_find_version(const struct harvest_request *request, struct counters *counters,
			  struct error *error);

/* Adds the object's counters, if it has any. */
bool harvest_object(const struct harvest_request *request, const struct loaded_object *object,
		    struct harvest *harvest, struct error *error);
bool harvest_process(const struct harvest_request *request, uint32_t pid, struct harvest *harvest,
		     struct error *error);
bool harvest_core(const struct harvest_request *request, const char *path, struct harvest *harvest,
		  struct error *error);
/* Sums up what the request's query leaves of `stores`. */
bool harvest_stores(const struct harvest_request *request, const struct path_list *stores,
		    struct harvest *harvest, struct error *error);
/* A raw or text profile of LLVM. Its value profiles are not read. */
bool harvest_profile(const char *path, struct harvest *harvest, struct error *error);
