/*
 * The profile that html.c wrote, and the trees and tables made from it.
 *
 * An amount is six numbers: weight and samples, the same for the "after" side of a comparison, and
 * the thinning of each side. Arrays hold one amount for each node.
 */
/* global Noise */
/* exported Model, KIND, noAmount */
'use strict';

const KIND = { code: 0, inlined: 1, kernel: 2, label: 3, unnamed: 4 };
const AMOUNT = 6;

function noAmount() {
	return [0, 0, 0, 0, 0, 0];
}

function addAmount(sums, to, amounts, from) {
	sums[AMOUNT * to] += amounts[AMOUNT * from];
	sums[AMOUNT * to + 1] += amounts[AMOUNT * from + 1];
	sums[AMOUNT * to + 2] += amounts[AMOUNT * from + 2];
	sums[AMOUNT * to + 3] += amounts[AMOUNT * from + 3];
	sums[AMOUNT * to + 4] += amounts[AMOUNT * from + 4];
	sums[AMOUNT * to + 5] += amounts[AMOUNT * from + 5];
}

function compareText(a, b) {
	return (a > b) - (a < b);
}

/* This and the next run at every step of a drag over the timeline. */
function sumCells(self, cells, first, last, columnStep) {
	self.fill(0);
	for (let i = 0; i < cells.length; i += 4) {
		const at = AMOUNT * cells[i + 1] + columnStep * cells[i];

		if (cells[i] >= first && cells[i] <= last) {
			self[at] += cells[i + 3];
			self[at + 1] += cells[i + 2];
		}
	}
}

/* A wait counts for its part in the period. Times are in microseconds, and its weight in nanoseconds. */
function sumTimedCells(self, { cells, cellsLast }, from, to, lane) {
	self.fill(0);
	for (let i = 0; i < cells.length; i += 5) {
		const at = AMOUNT * cells[i + 1], end = cells[i + 2], whole = cells[i + 4];
		const weight = cellsLast ? Math.min(whole, 1e3 * (end - from)) - 1e3 * Math.max(end - to, 0) : whole;

		if ((lane < 0 || cells[i] === lane) && end > from && (cellsLast ? weight > 0 : end <= to)) {
			self[at] += weight;
			self[at + 1] += cells[i + 3];
		}
	}
}

/* Returns how many nodes have samples. */
function sumSubtrees(total, parent) {
	let sampled = 0;

	for (let node = parent.length - 1; node; node--)
		if (total[AMOUNT * node] + total[AMOUNT * node + 1] + total[AMOUNT * node + 3] > 0) {
			addAmount(total, parent[node], total, node);
			sampled++;
		}
	return sampled;
}

class Model {
	constructor(data) {
		this.data = data;
		this.isComparison = Boolean(data.percentPerWeight);
		this.readBoxes();
		this.readNodes();
		for (const name of ['periodSelf', 'self', 'total'])
			this[name] = new Float64Array(AMOUNT * this.count);
		this.hasInlined = this.boxes.some(box => box.kind === KIND.inlined);
		this.countInlined(false);
		this.select(0, (data.slices || data.percentPerWeight).length - 1);
		this.noise = this.isComparison ? new Noise(this) : null;
	}

	/* A function has two boxes if it is both inlined and called. */
	readBoxes() {
		const { boxes, strings } = this.data, numbers = new Map();

		this.boxes = [];
		this.functions = [];
		for (let i = 0; i < boxes.length; i += 3) {
			const key = `${boxes[i]} ${boxes[i + 1]}`;
			const box = { name: strings[boxes[i]], object: strings[boxes[i + 1]], kind: boxes[i + 2] };

			if (!numbers.has(key)) {
				numbers.set(key, this.functions.length);
				this.functions.push(box);
			}
			box.id = numbers.get(key);
			if (box.kind !== KIND.inlined)
				this.functions[box.id] = box;
			this.boxes.push(box);
		}
	}

	/* 0 ends a list of children. */
	readNodes() {
		const nodes = this.data.nodes;

		this.count = nodes.length / 2;
		for (const name of ['parent', 'boxOf', 'functionOf', 'firstChild', 'nextSibling'])
			this[name] = new Uint32Array(this.count);
		for (let node = this.count - 1; node; node--) {
			const parent = node - nodes[2 * node];

			this.parent[node] = parent;
			this.boxOf[node] = nodes[2 * node + 1];
			this.functionOf[node] = this.boxes[this.boxOf[node]].id;
			this.nextSibling[node] = this.firstChild[parent];
			this.firstChild[parent] = node;
		}
		this.isStack = new Uint8Array(this.count);
		for (let i = 1; i < this.data.cells.length; i += 4)
			this.isStack[this.data.cells[i]] = 1;
	}

	/* Unless they count apart, inlined functions are part of their caller, as in "carom report". */
	countInlined(isApart) {
		this.isInlinedApart = isApart;
		this.frameOf = new Uint32Array(this.count);
		for (let node = 1; node < this.count; node++)
			this.frameOf[node] = isApart || this.boxes[this.boxOf[node]].kind !== KIND.inlined ?
				node : this.frameOf[this.parent[node]];
		this.rows = null;
	}

	/* The boxes from below the root down to that node. */
	pathTo(last) {
		const path = [];

		for (let node = last; node; node = this.parent[node])
			path.push(this.boxes[this.boxOf[node]]);
		return path.reverse();
	}

	/* Counts only the slices from `first` to `last`. */
	select(first, last) {
		sumCells(this.periodSelf, this.data.cells, first, last, this.isComparison ? 2 : 0);
		this.data.thinning.forEach((thinning, i) => {
			this.periodSelf[AMOUNT * this.data.cells[4 * i + 1] + 4 + this.data.cells[4 * i]] = thinning;
		});
		this.sumPeriod();
	}

	/* The same by the times of a profile with lanes. A `lane` below 0 is all of them. */
	selectTimes(from, to, lane) {
		sumTimedCells(this.periodSelf, this.data.lanes, from, to, lane);
		this.sumPeriod();
	}

	sumPeriod() {
		this.sampledNodes = this.sumKept(null);
		this.all = this.total.slice(0, AMOUNT);
		this.scales = this.data.percentPerWeight || [100 / (this.all[0] || 1), 0];
	}

	/* Counts only the stacks in a Zoom's mask. 100% stays the whole period. */
	keep(mask) {
		if (mask !== this.mask)
			this.sumKept(mask);
	}

	sumKept(mask) {
		this.mask = mask;
		this.rows = null;
		this.self.set(this.periodSelf);
		for (let node = 0; mask && node < this.count; node++)
			if (this.isStack[node] && !mask[node])
				this.self.fill(0, AMOUNT * node, AMOUNT * node + AMOUNT);
		this.total.set(this.self);
		return sumSubtrees(this.total, this.parent);
	}

	/* The middle of a long wait has weight alone. */
	hasSamples(amounts, index) {
		const at = AMOUNT * index;

		return amounts[at] + amounts[at + 1] + amounts[at + 2] + amounts[at + 3] > 0;
	}

	percent(amount, side = 0) {
		return amount[2 * side] * this.scales[side];
	}

	sliceWeights() {
		const { cells, slices } = this.data, weights = slices.map(() => 0);

		for (let i = 0; i < cells.length; i += 4)
			weights[cells[i]] += cells[i + 3];
		return weights;
	}

	/* Items are the boxes on the screen. Their children are made when first asked for. */
	root(isBottomUp) {
		const root = { box: this.boxes[0], total: this.total.subarray(0, AMOUNT), depth: 0, parent: null, node: 0 };

		if (isBottomUp) {
			root.stacks = [];
			for (let node = 1; node < this.count; node++)
				if (this.hasSamples(this.self, node))
					root.stacks.push(node, this.frameOf[node]);
		}
		return root;
	}

	children(item) {
		if (!item.children) {
			item.children = item.stacks ? this.callers(item) : this.callees(item);
			for (const child of item.children)
				Object.assign(child, { parent: item, depth: item.depth + 1 });
		}
		return item.children;
	}

	callees(item) {
		const found = [];

		for (let node = this.firstChild[item.node]; node; node = this.nextSibling[node])
			if (this.hasSamples(this.total, node))
				found.push({
					node,
					box: this.boxes[this.boxOf[node]],
					total: this.total.subarray(AMOUNT * node, AMOUNT * node + AMOUNT),
				});
		return found.sort((a, b) => compareText(a.box.name, b.box.name) || a.box.id - b.box.id);
	}

	/* `stacks` holds pairs: the node where a stack ends, and the next one on its way to the root. */
	callers(item) {
		const found = new Map(), stacks = item.stacks;

		for (let i = 0; i < stacks.length; i += 2) {
			const node = stacks[i + 1], id = this.functionOf[node];
			let child = found.get(id);

			if (!node)
				continue;
			if (!child)
				found.set(id, child = { box: this.functions[id], total: noAmount(), stacks: [] });
			addAmount(child.total, 0, this.self, stacks[i]);
			child.stacks.push(stacks[i], this.frameOf[this.parent[node]]);
		}
		const size = child => this.percent(child.total, 0) + this.percent(child.total, 1);

		return [...found.values()].sort((a, b) => size(b) - size(a) || a.box.id - b.box.id);
	}

	/* A node's own samples, with those of the functions that count as part of it. */
	selfOf(node, sum = noAmount()) {
		addAmount(sum, 0, this.self, node);
		for (let child = this.firstChild[node]; child; child = this.nextSibling[child])
			if (this.frameOf[child] !== child)
				this.selfOf(child, sum);
		return sum;
	}

	/* Of the stacks in the mask: all of them, those that hold a matching function, and those that end in one. */
	matched(isMatch, mask) {
		const isCovered = new Uint8Array(this.count), zoomed = noAmount(), total = noAmount(), self = noAmount();

		for (let node = 1; node < this.count; node++) {
			isCovered[node] = isCovered[this.parent[node]] | isMatch[this.functionOf[node]];
			if (!this.isStack[node] || (mask && !mask[node]))
				continue;
			addAmount(zoomed, 0, this.periodSelf, node);
			if (isCovered[node])
				addAmount(total, 0, this.periodSelf, node);
			if (isMatch[this.functionOf[this.frameOf[node]]])
				addAmount(self, 0, this.periodSelf, node);
		}
		return { zoomed, total, self };
	}

	/* A row for each function. A recursive one counts once in the total of each stack. */
	functionRows() {
		if (this.rows)
			return this.rows;
		const rows = this.functions.map(box => ({ box, self: noAmount(), total: noAmount() }));
		const timesOnPath = new Uint32Array(rows.length);

		for (let node = this.firstChild[0]; node;) {
			const id = this.functionOf[node];

			addAmount(rows[this.functionOf[this.frameOf[node]]].self, 0, this.self, node);
			if (this.frameOf[node] === node && !timesOnPath[id]++)
				addAmount(rows[id].total, 0, this.total, node);
			let next = this.firstChild[node];

			for (; node && !next; node = this.parent[node]) {
				if (this.frameOf[node] === node)
					timesOnPath[this.functionOf[node]]--;
				next = this.nextSibling[node];
			}
			node = next;
		}
		this.rows = rows.filter(row => this.hasSamples(row.total, 0) && row.box.kind !== KIND.label);
		return this.rows;
	}
}
