/*
 * A bar for each slice of time, coloured by process. Dragging or the arrow keys select a period,
 * whose keys are "from" and "to", in seconds since 1970.
 */
/* global byId, element, swatches, durationText, hideTip, showTip */
/* exported Timeline */
'use strict';

/* These can be told apart with the common kinds of colour blindness. */
const PROCESS_COLOURS = ['#d55e00', '#3d8fd1', '#009e73', '#e6b400', '#cc79a7', '#7b61c9', '#7fd0e8'];
const OTHERS_COLOUR = '#98a0a8';
const TALLEST_BAR_PERCENT = 75;

/* Pairs of name and weight, the heaviest first. */
function busiestIn(slices) {
	const weights = new Map();

	for (const [name, weight] of slices.flatMap(slice => slice.processes))
		weights.set(name, (weights.get(name) || 0) + weight);
	return [...weights].sort((a, b) => b[1] - a[1]);
}

class Timeline {
	constructor(model, address) {
		Object.assign(this, { model, address, slices: model.data.slices || [], bars: [], anchor: 0 });
		this.range = [0, this.slices.length - 1];
		if (this.slices.length < 2)
			return;
		this.showsMilliseconds = this.slices.some(slice => slice.end - slice.start < 0.9995);
		this.weights = model.sliceWeights();
		this.colours = new Map(busiestIn(this.slices).slice(0, PROCESS_COLOURS.length)
			.map(([name], i) => [name, PROCESS_COLOURS[i]]));
		this.makeBars();
		this.listenToPointer(byId('bars'));
		byId('bars').addEventListener('keydown', event => this.moveByKey(event));
		byId('timeline').hidden = false;
		byId('from').textContent = this.timeText(this.slices[0].from, this.slices[0].start);
		byId('to').textContent = this.timeText(this.slices[this.range[1]].to, this.slices[this.range[1]].end);
	}

	/* `text` has whole seconds, in the zone where the page was made. */
	timeText(text, seconds) {
		return this.showsMilliseconds ? text + seconds.toFixed(3).slice(-4) : text;
	}

	periodText(first, last) {
		const { from, start } = this.slices[first], { to, end } = this.slices[last];

		return `${this.timeText(from, start)} to ${this.timeText(to, end)}`;
	}

	loadText(weight, recorded) {
		const rate = weight / (recorded || 1);

		return this.model.data.isTimer ? `${(rate / 1e7).toFixed(1)}% of one core` :
			`${rate.toPrecision(3)} ${this.model.data.event} a second`;
	}

	/* Pairs of colour and weight, in the same order in every bar. */
	layersOf(index) {
		const weights = new Map(this.slices[index].processes);
		const layers = [...this.colours].map(([name, colour]) => [colour, weights.get(name) || 0]);
		const others = layers.reduce((rest, [, weight]) => rest - weight, this.weights[index]);

		return [...layers, [OTHERS_COLOUR, others]].filter(([, weight]) => weight > 0);
	}

	/* Heights are weight per recorded second, so long and short slices compare. */
	makeBars() {
		const highest = Math.max(...this.weights.map((weight, i) => weight / (this.slices[i].recorded || 1))) || 1;
		const covered = this.slices.reduce((sum, slice) => sum + slice.end - slice.start, 0) || 1;
		let hasOthers = false;

		this.bars = this.slices.map((slice, i) => {
			const previous = this.slices[i - 1] || { end: slice.start, phase: '' }, length = slice.end - slice.start;
			const bar = element('div', '', slice.start - previous.end > length ? 'after-gap' : '');

			bar.style.flexGrow = 1000 * length / covered;
			for (const [colour, weight] of this.layersOf(i)) {
				Object.assign(bar.appendChild(element('i')).style, {
					background: colour,
					height: `${TALLEST_BAR_PERCENT * weight / (slice.recorded || 1) / highest}%`,
				});
				hasOthers = hasOthers || colour === OTHERS_COLOUR;
			}
			if (slice.phase && slice.phase !== previous.phase)
				bar.append(element('b', slice.phase));
			return bar;
		});
		byId('bars').append(...this.bars);
		byId('processes').append(...swatches([...this.colours, ...hasOthers ? [['others', OTHERS_COLOUR]] : []]));
	}

	barAt({ clientX }) {
		return Math.max(this.bars.filter(bar => bar.getBoundingClientRect().left <= clientX).length - 1, 0);
	}

	describeBar(index, pointer) {
		const { recorded, processes } = this.slices[index];

		showTip([
			`${this.periodText(index, index)}: ${this.loadText(this.weights[index], recorded)}`,
			...processes.map(([name, weight]) => `${name}: ${this.loadText(weight, recorded)}`),
		], pointer);
	}

	listenToPointer(strip) {
		strip.addEventListener('pointerdown', event => {
			if (event.button)
				return;
			this.anchor = this.barAt(event);
			strip.setPointerCapture(event.pointerId);
			this.address.preview(this.periodTo(this.anchor));
		});
		strip.addEventListener('pointermove', event => {
			const index = this.barAt(event);

			this.describeBar(index, event);
			if (strip.hasPointerCapture(event.pointerId) && index !== this.movingEnd)
				this.address.preview(this.periodTo(index));
		});
		for (const ending of ['pointerup', 'pointercancel'])
			strip.addEventListener(ending, () => this.address.change({}));
		strip.addEventListener('pointerleave', hideTip);
		strip.addEventListener('keyup', () => this.address.change({}, 'period keys'));
	}

	get movingEnd() {
		return this.anchor === this.range[0] ? this.range[1] : this.range[0];
	}

	moveByKey(event) {
		const last = this.slices.length - 1, isFresh = !this.address.get('from');
		const target = {
			ArrowLeft: isFresh ? last : Math.max(this.movingEnd - 1, 0),
			ArrowRight: isFresh ? 0 : Math.min(this.movingEnd + 1, last),
			Home: 0,
			End: last,
		}[event.key];

		if (event.key === 'Backspace' || event.key === 'Delete')
			this.address.preview({ from: '', to: '' });
		if (target === undefined || event.altKey)
			return;
		event.preventDefault();
		if (!event.shiftKey || isFresh)
			this.anchor = target;
		this.address.preview(this.periodTo(target));
	}

	/* The keys for the bars from the anchor to that one. The bars of several boards may overlap. */
	periodTo(index) {
		const first = Math.min(this.anchor, index), last = Math.max(this.anchor, index), next = this.slices[last + 1];

		return { from: this.slices[first].start, to: Math.min(this.slices[last].end, next ? next.start : Infinity) };
	}

	/* Sets `range` to the bars that start in the period. With none, it is all of them. */
	update() {
		if (!this.bars.length)
			return;
		const from = Number(this.address.get('from') || -Infinity), to = Number(this.address.get('to') || Infinity);
		const chosen = this.slices.filter(slice => slice.start >= from && slice.start < to);
		const first = Math.max(this.slices.indexOf(chosen[0]), 0);
		const last = first + (chosen.length || this.slices.length) - 1;

		this.range = [first, last];
		if (!this.range.includes(this.anchor))
			this.anchor = first;
		this.bars.forEach((bar, i) => bar.classList.toggle('outside', i < first || i > last));
		byId('period').textContent = this.selectionText(chosen);
	}

	selectionText(chosen) {
		const recorded = chosen.reduce((sum, slice) => sum + slice.recorded, 0), [busiest] = busiestIn(chosen);

		if (!chosen.length)
			return 'The link\'s period is not in this profile, so all of it is shown';
		if (chosen.length === this.slices.length)
			return 'Drag, or use the arrow keys and Shift, to select a period';
		return `${this.periodText(...this.range)} (${durationText(recorded)} recorded)` +
			(busiest ? `; busiest: ${busiest[0]}` : '');
	}
}
