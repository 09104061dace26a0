/* What reel.c writes and reel_play.c reads. docs/store-format.md gives the layout. */
#pragma once

/* An entry starts with a number: its kind, plus REEL_KINDS times its first field. */
enum reel_entry {
	REEL_STRING,
	REEL_OBJECT,
	REEL_FRAME,
	REEL_STACK,
	REEL_LABELS,
	REEL_ROW,
	REEL_AMOUNT, /* of the samples that follow in the block */
	REEL_SAMPLE,
	REEL_FACT,
	REEL_SYMBOL,
	REEL_KINDS = 16
};

/* Of the steps between samples, in nanoseconds. */
#define REEL_TIME_UNIT 1000
