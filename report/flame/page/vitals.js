/* The vital signs of the selected period, and a strip for each that lines up with the timeline's bars. */
/* global byId, element, hideTip, showTip */
/* exported Vitals */
'use strict';

/* Of a strip's height, which leaves room for its label. */
const STRIP_RANGE_PERCENT = 50;

/* Each slice is null, or its lowest value, mean, highest value and weight. Null if none is known. */
function rangeOf(slices) {
	const known = slices.filter(Boolean), sum = term => known.reduce((total, slice) => total + term(slice), 0);

	return known.length ? {
		low: Math.min(...known.map(([low]) => low)),
		mean: sum(([, mean, , weight]) => mean * weight) / (sum(([, , , weight]) => weight) || 1),
		high: Math.max(...known.map(([, , high]) => high)),
	} : null;
}

function rangeText({ name, unit, decimals, isProcess }, range) {
	if (!range)
		return `${name}: not known`;
	const [low, mean, high] = [range.low, range.mean, range.high].map(value => value.toFixed(decimals));

	if (low === high)
		return `${name}: ${high} ${unit}`;
	return isProcess ? `${name}: ${low} to ${high} ${unit}` : `${name}: ${mean} ${unit} (${low} to ${high})`;
}

class Vitals {
	constructor(strips, timeline) {
		Object.assign(this, { strips, timeline });
		this.views = strips.map(strip => this.makeStrip(strip));
		byId('vitals').hidden = !strips.length;
		byId('vitals').append(...this.views);
		byId('growth').textContent = strips.filter(strip => strip.growth)
			.map(({ name, growth }) => `; ${name} grows ${growth}`).join('');
	}

	/* Each mark spans its slice's extremes. */
	makeStrip(strip) {
		const view = element('div', '', strip.growth ? 'strip growing' : 'strip');
		const { low: least, high: most } = rangeOf(strip.slices) || {};
		const scale = STRIP_RANGE_PERCENT / (most - least || 1);

		view.append(...this.timeline.bars.map((bar, i) => {
			const cell = element('div', '', bar.className), [low, , high] = strip.slices[i] || [];

			cell.style.flexGrow = bar.style.flexGrow;
			if (strip.slices[i])
				Object.assign(cell.appendChild(element('i')).style,
					{ bottom: `${scale * (low - least)}%`, height: `${scale * (high - low)}%` });
			cell.addEventListener('pointermove', event =>
				showTip([this.timeline.periodText(i, i), rangeText(strip, rangeOf([strip.slices[i]]))], event));
			return cell;
		}), element('span'));
		view.addEventListener('pointerleave', hideTip);
		return view;
	}

	update() {
		const [first, last] = this.timeline.range;
		const ranges = this.strips.map(strip => rangeOf(strip.slices.slice(first, last + 1)));

		this.views.forEach((view, row) => {
			view.lastChild.textContent = rangeText(this.strips[row], ranges[row]);
			view.querySelectorAll('div').forEach((cell, i) => cell.classList.toggle('outside', i < first || i > last));
		});
		byId('means').textContent = this.strips.flatMap(({ name, unit, decimals, isProcess }, row) =>
			isProcess || !ranges[row] ? [] : `${name} ${ranges[row].mean.toFixed(decimals)} ${unit}`).join(', ');
	}
}
