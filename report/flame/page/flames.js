/* The graph itself. Only boxes wide enough to see are laid out, and only rows in sight are drawn. */
/* global KIND, byId, element, amountText */
/* exported Flames */
'use strict';

const ROW = 20;
const MIN_WIDTH = 0.5;
const FONT = '12px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace';
/* Hue and saturation by kind, as in svg.c. */
const TONES = [[12, 85], [140, 42], [195, 60], [255, 35], [30, 6]];

function hashOf(text) {
	let hash = 0;

	for (let i = 0; i < text.length; i++)
		hash = (Math.imul(hash, 31) + text.charCodeAt(i)) >>> 0;
	return hash;
}

class Flames {
	/* `state` is the page's. */
	constructor(model, state, onZoom) {
		Object.assign(this, { model, state, onZoom, canvas: byId('canvas'), rows: [] });
		this.canvas.addEventListener('click', event => this.zoomTo(this.itemAt(event)));
		this.canvas.addEventListener('mousemove', event => this.showTip(this.itemAt(event), event));
		this.canvas.addEventListener('mouseleave', () => this.showTip(null));
		this.canvas.addEventListener('keydown', event => this.moveZoom(event));
		byId('scroller').addEventListener('scroll', () => this.draw());
	}

	/* The zoom stays, as far as its stack still has samples. */
	rebuild(keepsZoom) {
		const path = [];

		for (let item = this.zoom; keepsZoom && item.parent; item = item.parent)
			path.unshift(item.box);
		this.zoom = this.model.root(this.state.view === 'bottom-up');
		for (const box of path) {
			const child = this.model.children(this.zoom).find(item => item.box === box);

			if (!child || !this.sizeOf(child))
				break;
			this.zoom = child;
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

	/* Start-up code would fill the window with boxes that say nothing. */
	scrollPastTrunk() {
		const fork = this.rows.findIndex(row => row.every(placed => placed.width < 0.95 * this.width));
		const top = (fork < 0 ? this.rows.length : fork) * ROW, scroller = byId('scroller');

		scroller.scrollTop = top > scroller.clientHeight / 2 ? top - 3 * ROW : 0;
	}

	kindColour(kind, hash) {
		const [hue, saturation] = TONES[kind];

		return this.state.isDark ? `hsl(${hue + hash % 33},${saturation * 0.7}%,${27 + hash % 9}%)` :
			`hsl(${hue + hash % 33},${saturation}%,${68 + hash % 9}%)`;
	}

	/* `change` is from -1, gone, to 1, new. 0 is within noise. */
	changeColour(change) {
		const depth = 22 * Math.abs(change);

		return `hsl(${change > 0 ? 5 : 212},${change ? this.state.isDark ? 60 : 85 : 0}%,` +
			`${this.state.isDark ? 24 + depth : 85 - depth}%)`;
	}

	colourOf(item) {
		const { model, state } = this;

		if (item.colour && item.isDark === state.isDark)
			return item.colour;
		const before = model.percent(item.total, 0), after = model.percent(item.total, 1);

		item.isDark = state.isDark;
		item.colour = !model.isComparison ? this.kindColour(item.box.kind, hashOf(item.box.name)) :
			this.changeColour(model.isNoise(item.total) ? 0 : (after - before) / Math.max(before, after));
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
	}

	drawBox(context, { item, left, width }, top) {
		const { isMatch, isDark } = this.state, name = item.box.name;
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

	zoomTo(item) {
		if (!item)
			return;
		this.zoom = item;
		this.showTip(null);
		this.onZoom();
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
			this.zoomTo(targets[event.key]);
			this.scrollToZoom();
		}
	}

	scrollToZoom() {
		const scroller = byId('scroller'), top = this.zoom.depth * ROW;

		scroller.scrollTop = Math.max(Math.min(scroller.scrollTop, top), top + 4 * ROW - scroller.clientHeight);
	}

	showTip(item, event) {
		const tip = byId('tip');

		tip.hidden = !item;
		if (!item)
			return;
		const lines = [
			item.box.name + (item.box.kind === KIND.inlined ? ' (inlined)' : ''),
			item.box.object,
			`Total: ${amountText(this.model, item.total)}`,
			item.self && this.model.hasSamples(item.self, 0) && `Self: ${amountText(this.model, item.self)}`,
		];

		tip.replaceChildren(...lines.filter(Boolean).map(line => element('p', line)));
		const below = event.clientY + 18, fitsBelow = below + tip.offsetHeight < window.innerHeight;

		tip.style.left = `${Math.max(Math.min(event.clientX + 12, window.innerWidth - tip.offsetWidth - 8), 0)}px`;
		tip.style.top = `${fitsBelow ? below : Math.max(event.clientY - tip.offsetHeight - 8, 0)}px`;
	}
}
