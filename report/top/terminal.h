/* The screen and the keyboard. Whatever ends the program, the terminal is put back as it was. */
#pragma once

#include <curses.h>

#include "base/error.h"

#define KEY_ESCAPE 27
#define KEY_CONTROL(letter) ((letter) - '@')

enum style {
	STYLE_PLAIN,
	STYLE_STRONG,
	STYLE_BANNER,
	STYLE_CURSOR,
	STYLE_ACCENT,
	STYLE_LOW,
	STYLE_MEDIUM,
	STYLE_HIGH,
};

/* Changes nothing, so it can come before slow work. */
bool terminal_check(struct error *error);
bool terminal_open(bool wants_ascii, struct error *error);
void terminal_close(void);
/* ERR if none is waiting. Enter and Backspace come as KEY_ENTER and KEY_BACKSPACE. */
int terminal_next_key(void);

/* The columns that terminal_put() needs for all of `text`. */
int terminal_width(const char *text);
/* Draws any bytes as text, in at most `width` columns. Returns the column after it. */
int terminal_put(int y, int x, int width, enum style style, const char *text);
/* The same, up to the right edge. */
int terminal_printf(int y, int x, enum style style, const char *format, ...) PRINTF_LIKE(4, 5);
void terminal_fill(int y, enum style style);
void terminal_bar(int y, int x, int width, enum style style, double percent);
