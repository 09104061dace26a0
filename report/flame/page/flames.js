/* The graph itself. Only boxes wide enough to see are laid out, and only rows in sight are drawn. */
/* global KIND, Zoom, byId, hashOf, boxText, amountText, noAmount, hideTip, showTip */
/* exported Flames */
'use strict';

const ROW = 20;
const MIN_WIDTH = 0.5;
const READABLE_SHARE = 0.04;
const FONT = '12px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace';
/* Hue and saturation by kind, as in svg.c. */
const TONES = [[12, 85], [140, 42], [195, 60], [255, 35], [30, 6]];

class Flames {
	/* `state` is the page's. */
	constructor(model, address, state) {
		Object.assign(this, { model, address, state, canvas: byId('canvas'), rows: [], pointer: null });
		this.canvas.addEventListener('click', event => this.zoomTo(this.itemAt(event)));
		this.canvas.addEventListener('mousemove', event => this.point(event));
		this.canvas.addEventListener('mouseleave', () => this.point(null));
		this.canvas.addEventListener('keydown', event => this.moveZoom(event));
		byId('scroller').addEventListener('scroll', () => this.draw());
	}

	/* After the model has changed. */
	rebuild() {
		this.root = this.model.root(this.state.view === 'bottom-up');
	}

	/* The zoom stays where it is even in a period when it has no samples. */
	follow(path) {
		this.zoom = this.root;
		for (const box of path) {
			const parent = this.zoom;

			this.zoom = this.model.children(parent).find(item => item.box === box) ||
				{ box, parent, depth: parent.depth + 1, total: noAmount(), children: [] };
		}
	}

	sizeOf(item) {
		const widths = this.state.widths;

		return (widths === 'after' ? 0 : this.model.percent(item.total, 0)) +
			(widths === 'before' ? 0 : this.model.percent(item.total, 1));
	}

	layOut() {
		this.width = byId('scroller').clientWidth;
		this.rows = [];
		for (let item = this.zoom; item; item = item.parent)
			this.rows[item.depth] = [{ item, left: 0, width: this.width }];

		const scale = this.width / (this.sizeOf(this.zoom) || 1);

		for (let row = this.rows[this.zoom.depth]; ; this.rows.push(row)) {
			const above = row;

			row = [];
			for (let { item, left } of above)
				for (const child of this.model.children(item)) {
					const width = this.sizeOf(child) * scale;

					if (width >= MIN_WIDTH)
						row.push({ item: child, left, width });
					left += width;
				}
			if (!row.length)
				break;
		}
		byId('flames').style.height = `${this.rows.length * ROW}px`;
	}

	/* To the widest match, or else past the frames that all stacks share, which say nothing. */
	scrollIntoPlace() {
		const { isMatch } = this.state, scroller = byId('scroller');
		const widest = isMatch && this.rows.slice(this.zoom.depth).flat()
			.filter(({ item }) => isMatch[item.box.id]).sort((a, b) => b.width - a.width)[0];
		const fork = this.rows.findIndex(row => row.every(placed => placed.width < 0.95 * this.width));
		const sharedRows = fork < 0 ? this.rows.length : fork;
		const top = (widest ? widest.item.depth : sharedRows) * ROW;

		scroller.scrollTop = top > scroller.clientHeight / 2 ? top - 3 * ROW : 0;
	}

	/* The nearest zoom to the present one in which that function's largest box can be read. */
	zoomShowing(id) {
		const { model } = this, pending = [this.zoom];
		let best = null;

		while (pending.length) {
			const item = pending.pop();

			if (best && this.sizeOf(item) <= this.sizeOf(best))
				continue;
			if (item.box.id === id)
				best = item;
			else
				model.children(item).forEach(child => pending.push(child));
		}
		let zoom = best || this.zoom;

		while (zoom !== this.zoom && this.sizeOf(best) >= READABLE_SHARE * this.sizeOf(zoom.parent))
			zoom = zoom.parent;
		return this.nameOf(zoom);
	}

	kindColour(kind, hash) {
		const [hue, saturation] = TONES[kind];

		return this.state.isDark ? `hsl(${hue + hash % 33},${saturation * 0.7}%,${27 + hash % 9}%)` :
			`hsl(${hue + hash % 33},${saturation}%,${68 + hash % 9}%)`;
	}

	/* `change` is from -1, gone, to 1, new. 0 is within noise. */
	changeColour(change) {
		const depth = 22 * Math.abs(change);
		const [saturation, lightness] = this.state.isDark ? [60, 24 + depth] : [85, 85 - depth];

		return `hsl(${change > 0 ? 5 : 212},${change ? saturation : 0}%,${lightness}%)`;
	}

	colourOf(item) {
		const { model, state } = this;

		if (item.colour && item.isDark === state.isDark)
			return item.colour;
		const before = model.percent(item.total, 0), after = model.percent(item.total, 1);

		item.isDark = state.isDark;
		item.colour = !model.isComparison ? this.kindColour(item.box.kind, hashOf(item.box.name)) :
			this.changeColour(model.noise.covers(item.total, 'box') ? 0 : (after - before) / Math.max(before, after));
		return item.colour;
	}

	legend() {
		if (this.model.isComparison)
			return [['grew', 0.7], ['shrank', -0.7], ['within noise', 0]]
				.map(([name, change]) => [name, this.changeColour(change)]);
		return [['function', KIND.code], ['inlined', KIND.inlined], ['kernel', KIND.kernel],
			['no name', KIND.unnamed]].map(([name, kind]) => [name, this.kindColour(kind, 13)]);
	}

	draw() {
		if (this.state.view === 'table')
			return;
		const { scrollTop, clientHeight } = byId('scroller'), ratio = window.devicePixelRatio;
		const height = Math.min(clientHeight, this.rows.length * ROW);
		const context = this.canvas.getContext('2d');
		const size = { width: Math.round(this.width * ratio), height: Math.round(height * ratio) };

		if (size.width !== this.canvas.width || size.height !== this.canvas.height)
			Object.assign(this.canvas, size);
		Object.assign(this.canvas.style, { width: `${this.width}px`, height: `${height}px` });
		context.setTransform(ratio, 0, 0, ratio, 0, 0);
		context.clearRect(0, 0, this.width, height);
		context.font = FONT;
		this.characterWidth = context.measureText('0').width;
		for (let depth = Math.max(Math.floor(scrollTop / ROW), 0);
			depth < this.rows.length && depth * ROW < scrollTop + height; depth++)
			for (const placed of this.rows[depth])
				this.drawBox(context, placed, depth * ROW - scrollTop);
		if (this.pointer)
			this.point(this.pointer);
	}

	drawBox(context, { item, left, width }, top) {
		const { isMatch, isDark } = this.state, name = boxText(item.box);
		const room = Math.floor((width - 8) / this.characterWidth);
		const isFaded = isMatch ? !isMatch[item.box.id] : item.depth < this.zoom.depth;

		context.globalAlpha = isFaded ? 0.3 : 1;
		context.fillStyle = this.colourOf(item);
		context.fillRect(left, top, width > 3 ? width - 1 : width, ROW - 1);
		if (room < 3)
			return;
		context.globalAlpha = isFaded ? 0.65 : 1;
		context.fillStyle = isDark ? '#f4f6f8' : '#14171c';
		context.fillText(name.length > room ? `${name.slice(0, room - 1)}…` : name, left + 4, top + 14,
			width - 6);
	}

	itemAt(event) {
		const bounds = byId('flames').getBoundingClientRect(), x = event.clientX - bounds.left;
		const row = this.rows[Math.floor((event.clientY - bounds.top) / ROW)] || [];
		const placed = row.find(({ left, width }) => left <= x && x < left + width);

		return placed && placed.item;
	}

	nameOf(last) {
		const path = [];

		for (let item = last; item.parent; item = item.parent)
			path.push(item.box);
		return Zoom.nameOf(path.reverse());
	}

	zoomTo(item, gesture) {
		if (item)
			this.address.change({ [this.state.view === 'bottom-up' ? 'ending' : 'zoom']: this.nameOf(item) }, gesture);
	}

	moveZoom(event) {
		const shown = item => item ? this.model.children(item).filter(child => this.sizeOf(child)) : [];
		const siblings = shown(this.zoom.parent), place = siblings.indexOf(this.zoom);
		const targets = {
			ArrowUp: this.zoom.parent,
			ArrowDown: shown(this.zoom).sort((a, b) => this.sizeOf(b) - this.sizeOf(a))[0],
			ArrowLeft: siblings[place - 1],
			ArrowRight: siblings[place + 1],
		};

		if (event.key in targets && !event.altKey) {
			event.preventDefault();
			this.zoomTo(targets[event.key], 'zoom keys');
			this.scrollToZoom();
		}
	}

	scrollToZoom() {
		const scroller = byId('scroller'), top = this.zoom.depth * ROW;

		scroller.scrollTop = Math.max(Math.min(scroller.scrollTop, top), top + 4 * ROW - scroller.clientHeight);
	}

	/* The pointer is remembered, because scrolling and zooming move other boxes under it. */
	point(pointer) {
		const { model } = this, item = pointer && this.itemAt(pointer);

		this.pointer = pointer;
		if (!item) {
			hideTip();
			return;
		}
		const self = item.node ? model.selfOf(item.node) : noAmount();

		showTip([
			boxText(item.box),
			item.box.object,
			`Total: ${amountText(model, item.total)}`,
			model.hasSamples(self, 0) && `Self: ${amountText(model, self)}`,
		], pointer);
	}
}
