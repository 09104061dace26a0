/* A bar for each slice of time. Dragging over them selects a period. */
/* global byId, element, durationText */
/* exported Timeline */
'use strict';

class Timeline {
	constructor(model, onSelect) {
		Object.assign(this, { model, onSelect, slices: model.data.slices || [], bars: [] });
		this.range = [0, this.slices.length - 1];
		if (this.slices.length < 2)
			return;
		this.makeBars();
		this.listen(byId('bars'));
		byId('timeline').hidden = false;
		byId('from').textContent = this.slices[0].from;
		byId('to').textContent = this.slices[this.slices.length - 1].to;
		this.show();
	}

	/* Heights are weight per recorded second, so long and short slices compare. */
	makeBars() {
		const rates = this.model.sliceWeights().map((weight, i) => weight / (this.slices[i].recorded || 1));
		const highest = Math.max(...rates) || 1;
		const covered = this.slices.reduce((sum, slice) => sum + slice.end - slice.start, 0) || 1;

		this.bars = this.slices.map((slice, i) => {
			const previous = this.slices[i - 1] || { end: slice.start, phase: '' };
			const length = slice.end - slice.start, fill = element('i');
			const bar = element('div', '', slice.start - previous.end > length ? 'after-gap' : '');
			const load = this.model.data.isTimer ? `${(rates[i] / 1e7).toFixed(1)}% of one core` :
				`${rates[i].toPrecision(3)} ${this.model.data.event} a second`;

			bar.style.flexGrow = 1000 * length / covered;
			bar.title = `${slice.from} to ${slice.to}: ${load}`;
			fill.style.height = `${75 * rates[i] / highest}%`;
			bar.append(fill);
			if (slice.phase && slice.phase !== previous.phase)
				bar.append(element('b', slice.phase));
			return bar;
		});
		byId('bars').append(...this.bars);
	}

	listen(strip) {
		let anchor = null;
		const drag = event => {
			const at = Math.max(this.bars.filter(bar => bar.getBoundingClientRect().left <= event.clientX)
				.length - 1, 0);

			anchor = anchor === null ? at : anchor;
			this.select(Math.min(anchor, at), Math.max(anchor, at));
		};

		strip.addEventListener('pointerdown', event => {
			anchor = null;
			strip.setPointerCapture(event.pointerId);
			drag(event);
		});
		strip.addEventListener('pointermove', event => {
			if (strip.hasPointerCapture(event.pointerId))
				drag(event);
		});
	}

	get isWhole() {
		return this.range[0] === 0 && this.range[1] === this.slices.length - 1;
	}

	select(first = 0, last = this.slices.length - 1) {
		if (first === this.range[0] && last === this.range[1])
			return;
		this.range = [first, last];
		this.show();
		this.onSelect(first, last);
	}

	show() {
		const [first, last] = this.range, chosen = this.slices.slice(first, last + 1);
		const recorded = chosen.reduce((sum, slice) => sum + slice.recorded, 0);

		this.bars.forEach((bar, i) => bar.classList.toggle('outside', i < first || i > last));
		byId('period').textContent = this.isWhole ? 'Drag to select a period' :
			`${chosen[0].from} to ${this.slices[last].to} (${durationText(recorded)} recorded)`;
	}
}
