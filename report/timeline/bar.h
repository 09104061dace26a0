#pragma once

#define BAR_WIDTH 25

struct chart_bar {
	char text[BAR_WIDTH + 1];
};

/* '#' up to the mean and '-' up to the peak, both in percent. */
static inline struct chart_bar chart_bar(double mean, double peak)
{
	struct chart_bar bar = { "" };

	for (int i = 0; i < BAR_WIDTH; i++) {
		double middle = (i + 0.5) * 100 / BAR_WIDTH;

		bar.text[i] = middle <= peak ? '-' : ' ';
		if (middle <= mean)
			bar.text[i] = '#';
	}
	return bar;
}
