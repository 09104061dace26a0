/*
 * A lane for each thread of a snapshot or a trace, in place of the timeline's bars. Dragging selects a
 * period, with the keys "from" and "to"; "thread" is a lane's ID; and "left" and "right" bound what is
 * in sight. Those are seconds since 1970. Here, times are microseconds from the start.
 */
/* global byId, element, swatches, hideTip, showTip */
/* exported Lanes */
'use strict';

const LANE = 16;
/* A canvas cannot be much taller. The graph still counts the others. */
const MAX_LANES = 500;
/* By the states in threads.h. */
const STATES = [['running', '#009e73'], ['waiting', '#9db8d2'], ['preempted', '#d55e00']];
const RUNNING = 0;
const KEY_STEPS = 50;

function lengthText(microseconds) {
	return microseconds < 1e6 ? `${Number((microseconds / 1e3).toPrecision(3))} ms` :
		`${(microseconds / 1e6).toFixed(2)} s`;
}

class Lanes {
	constructor(model, address) {
		Object.assign(this, { address, data: model.data.lanes, canvas: byId('lane-canvas'), anchor: null });
		this.range = [-Infinity, Infinity, -1];
		this.readLanes(model.data.slices);
		this.makeNames();
		this.listenToPointer();
		this.canvas.addEventListener('keydown', event => this.moveByKey(event));
		this.canvas.addEventListener('keyup', () => address.change({}, 'period keys'));
		byId('lane-zoom').addEventListener('click', () => this.toggleZoom());
		byId('lane-states').append(...swatches(STATES));
		byId('lanes').hidden = false;
		new ResizeObserver(() => this.draw()).observe(this.canvas);
	}

	/* Each lane gets triples of state, start and end. The pieces of one wait become one. */
	readLanes(slices) {
		const { threads, stretches, start } = this.data;
		const recorded = slices.map(slice => [(slice.start - start) * 1e6, (slice.end - start) * 1e6]);
		/* Slices have whole milliseconds. */
		const pauses = recorded.slice(1).map(([next], i) => [recorded[i][1], next])
			.filter(([from, to]) => to - from > 2000);
		const lanes = threads.map((thread, index) => ({ ...thread, index, stretches: [] }));

		for (let i = 0; i < stretches.length; i += 4) {
			const { stretches: own, hasWaits } = lanes[stretches[i]], last = own[own.length - 1];
			const state = stretches[i + 1], end = stretches[i + 2], began = end - stretches[i + 3];

			if (last && last[0] === state && began - last[2] < 2) {
				last[2] = end;
				continue;
			}
			if (last && hasWaits && began > last[2] && !pauses.some(([from, to]) => from < began && last[2] < to))
				own.push([RUNNING, last[2], began]);
			own.push([state, began, end]);
		}
		this.lanes = lanes.sort((a, b) => b.hasWaits - a.hasWaits || b.samples - a.samples).slice(0, MAX_LANES);
	}

	makeNames() {
		for (const lane of this.lanes) {
			lane.button = byId('lane-names').appendChild(element('button', lane.name));
			lane.button.title = `${lane.name}: show only this thread`;
			lane.button.addEventListener('click', () =>
				this.address.change({ thread: this.address.get('thread') === lane.id ? '' : lane.id }));
		}
		this.canvas.style.height = `${LANE * this.lanes.length}px`;
	}

	keyOf(time) {
		return (this.data.start + time / 1e6).toFixed(6);
	}

	/* The times under two keys, or null unless they make a period within the profile. */
	periodUnder(first, second) {
		const [from, to] = [first, second]
			.map(key => Math.round((parseFloat(this.address.get(key)) - this.data.start) * 1e6));

		return from < to && to > 0 && from < this.data.length ? [from, to] : null;
	}

	/* Sets `range` to the period and the index of the thread, as the model takes them. */
	update() {
		const chosen = this.lanes.find(lane => lane.id === this.address.get('thread'));

		this.period = this.periodUnder('from', 'to');
		this.sight = this.periodUnder('left', 'right') || [0, this.data.length];
		this.range = [...this.period || [-Infinity, Infinity], chosen ? chosen.index : -1];
		for (const lane of this.lanes)
			lane.button.setAttribute('aria-pressed', lane === chosen);
		byId('lane-from').textContent = this.timeText(this.sight[0]);
		byId('lane-to').textContent = this.timeText(this.sight[1]);
		byId('lane-period').textContent = this.period ? this.periodText(...this.period) :
			'Drag to select a period; click a name for its thread alone';
		byId('lane-zoom').textContent = this.canZoomIn ? 'Zoom in' : 'Zoom out';
		byId('lane-zoom').disabled = !this.canZoomIn && !this.address.get('left');
		this.draw();
	}

	/* In the zone where the page was made. */
	timeText(time) {
		return new Date(Math.round((this.data.start + this.data.zone) * 1e3 + time / 1e3)).toISOString().slice(11, 23);
	}

	periodText(from, to) {
		return `${this.timeText(from)} to ${this.timeText(to)} (${lengthText(to - from)})`;
	}

	get canZoomIn() {
		return Boolean(this.period) && String(this.period) !== String(this.sight);
	}

	toggleZoom() {
		const [left, right] = this.canZoomIn ? this.period.map(time => this.keyOf(time)) : ['', ''];

		this.address.change({ left, right });
	}

	draw() {
		if (!this.sight)
			return;
		const { canvas, sight: [left, right] } = this, ratio = window.devicePixelRatio;
		const width = Math.round(canvas.clientWidth * ratio), height = LANE * ratio;
		const place = time => Math.min(Math.max((time - left) / (right - left), 0), 1) * width;

		Object.assign(canvas, { width, height: height * this.lanes.length });
		const pen = canvas.getContext('2d');

		/* Waits go first, so that a short run or preemption among them keeps its pixel. */
		for (const state of [1, 2, RUNNING]) {
			pen.fillStyle = STATES[state][1];
			this.lanes.forEach((lane, row) => {
				for (const [own, start, end] of lane.stretches)
					if (own === state && end > left && start < right)
						pen.fillRect(place(start), row * height + 1,
							Math.max(place(end) - place(start), 0.3), height - 2);
			});
		}
		if (!this.period)
			return;
		pen.globalCompositeOperation = 'destination-out';
		pen.fillStyle = '#000b';
		pen.fillRect(0, 0, place(this.period[0]), canvas.height);
		pen.fillRect(place(this.period[1]), 0, width, canvas.height);
	}

	timeAt({ clientX }) {
		const { x, width } = this.canvas.getBoundingClientRect(), [left, right] = this.sight;

		return Math.round(left + (right - left) * Math.min(Math.max((clientX - x) / width, 0), 1));
	}

	/* The lane under the pointer, and its stretch there; either may be undefined. */
	partAt(pointer) {
		const lane = this.lanes[Math.floor((pointer.clientY - this.canvas.getBoundingClientRect().y) / LANE)];
		const time = this.timeAt(pointer);

		return [lane, lane && lane.stretches.find(([, start, end]) => start <= time && time <= end)];
	}

	describe(pointer) {
		const [lane, stretch] = this.partAt(pointer);
		const state = stretch &&
			`${STATES[stretch[0]][0]} for ${lane.hasWaits ? '' : 'about '}${lengthText(stretch[2] - stretch[1])}`;

		showTip([lane && lane.name, state, this.timeText(this.timeAt(pointer))], pointer);
	}

	keysFor(one, other) {
		return { from: this.keyOf(Math.min(one, other)), to: this.keyOf(Math.max(one, other)) };
	}

	/* A click selects the stretch under it. */
	endDrag(pointer) {
		const [, stretch] = this.partAt(pointer), { isDrag } = this.anchor;

		this.anchor = null;
		if (isDrag)
			this.address.change({});
		else
			this.address.change(stretch ? this.keysFor(stretch[1], stretch[2]) : { from: '', to: '' });
	}

	listenToPointer() {
		const { canvas } = this;

		canvas.addEventListener('pointerdown', event => {
			if (event.button)
				return;
			this.anchor = { time: this.timeAt(event), x: event.clientX, isDrag: false };
			canvas.setPointerCapture(event.pointerId);
		});
		canvas.addEventListener('pointermove', event => {
			this.describe(event);
			if (!this.anchor)
				return;
			this.anchor.isDrag = this.anchor.isDrag || Math.abs(event.clientX - this.anchor.x) > 2;
			if (this.anchor.isDrag)
				this.address.preview(this.keysFor(this.anchor.time, this.timeAt(event)));
		});
		for (const ending of ['pointerup', 'pointercancel'])
			canvas.addEventListener(ending, event => this.anchor && this.endDrag(event));
		canvas.addEventListener('pointerleave', hideTip);
	}

	/* The arrows move the period, and with Shift only its end. */
	moveByKey(event) {
		const [left, right] = this.sight, step = Math.ceil((right - left) / KEY_STEPS);
		const move = { ArrowLeft: -step, ArrowRight: step }[event.key];

		if (event.key === 'Backspace' || event.key === 'Delete')
			this.address.preview({ from: '', to: '' });
		if (!move || event.altKey)
			return;
		event.preventDefault();
		const [from, to] = this.period || (move > 0 ? [left - step, left] : [right, right + step]);
		const next = [event.shiftKey && this.period ? from : from + move, to + move];

		if (next[0] < next[1] && next[1] > left && next[0] < right)
			this.address.preview(this.keysFor(...next));
	}
}
