/* What a store's folder holds at one moment. */
#pragma once

#include "store/segment.h"

/* A roll-up is written under this name, then renamed. */
#define STORE_TEMPORARY_NAME "rollup.tmp"
/* An empty file in the store of a service, which no command then replaces. */
#define STORE_SERVICE_MARK ".service"

struct store_folder {
	/* Oldest first. They are open, so they stay readable if a roll-up removes them. */
	VEC(struct segment) segments;
	VEC(struct segment_header) superseded;
	VEC(struct segment) snapshots; /* likewise; `first` is the number */
	uint64_t bytes;		       /* of every file, ours or not */
	size_t foreign_files;
	size_t placeholders;	  /* of those, files such as ".keep" */
	uint32_t strange_version; /* see HEADER_STRANGE; it counts only if no header is sound */
	bool has_sound_header;
	bool is_of_service;
	bool is_pack; /* see pack.h */
};

void store_folder_free(struct store_folder *folder);
/* Refuses a folder with a newer format, or with files and no segment. `path` is for messages. */
bool store_folder_list(int folder_fd, const char *path, struct store_folder *folder,
		       struct error *error);
/* Removes a store that holds nothing else; anything else is refused and left untouched. */
bool store_folder_remove(const char *path, struct error *error);
/* Opens a store's folder for a writer; no other gets it until this descriptor is closed. */
int store_folder_lock(const char *path, struct error *error);
