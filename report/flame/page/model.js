/*
 * The profile that html.c wrote, and the trees and tables made from it.
 *
 * An amount is six numbers: weight and samples, the same for the "after" side of a comparison, and
 * the thinning of each side. Arrays hold one amount for each node.
 */
/* exported Model, KIND */
'use strict';

const KIND = { code: 0, inlined: 1, kernel: 2, label: 3, unnamed: 4 };
const FALSE_ALARM_CHANCE = 0.05;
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

/* Returns how many nodes have samples. */
function sumSubtrees(total, parent) {
	let sampled = 0;

	for (let node = parent.length - 1; node; node--)
		if (total[AMOUNT * node + 1] + total[AMOUNT * node + 3] > 0) {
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
		this.self = new Float64Array(AMOUNT * this.count);
		this.total = new Float64Array(AMOUNT * this.count);
		this.select(0, (data.slices || data.percentPerWeight).length - 1);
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
	}

	/* Counts only the slices from `first` to `last`. */
	select(first, last) {
		sumCells(this.self, this.data.cells, first, last, this.isComparison ? 2 : 0);
		this.data.thinning.forEach((thinning, i) => {
			this.self[AMOUNT * this.data.cells[4 * i + 1] + 4 + this.data.cells[4 * i]] = thinning;
		});
		this.total.set(this.self);
		this.sampledNodes = sumSubtrees(this.total, this.parent);
		this.all = this.total.subarray(0, AMOUNT);
		this.scales = this.data.percentPerWeight || [100 / (this.all[0] || 1), 0];
		this.rows = null;
	}

	hasSamples(amounts, index) {
		return amounts[AMOUNT * index + 1] + amounts[AMOUNT * index + 3] > 0;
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
		const root = { box: this.boxes[0], total: this.all, depth: 0, parent: null, node: 0 };

		if (isBottomUp) {
			root.stacks = [];
			for (let node = 1; node < this.count; node++)
				if (this.hasSamples(this.self, node))
					root.stacks.push(node, node);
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
					self: this.self.subarray(AMOUNT * node, AMOUNT * node + AMOUNT),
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
			child.stacks.push(stacks[i], this.parent[node]);
		}
		const size = child => this.percent(child.total, 0) + this.percent(child.total, 1);

		return [...found.values()].sort((a, b) => size(b) - size(a) || a.box.id - b.box.id);
	}

	/* The amount of the stacks that hold a matching function, each counted once. */
	matched(isMatch) {
		const isCovered = new Uint8Array(this.count), sum = noAmount();

		for (let node = 1; node < this.count; node++) {
			isCovered[node] = isCovered[this.parent[node]] | isMatch[this.functionOf[node]];
			if (isCovered[node])
				addAmount(sum, 0, this.self, node);
		}
		return sum;
	}

	/* A row for each function. A recursive one counts once in the total of each stack. */
	functionRows() {
		if (this.rows)
			return this.rows;
		const rows = this.functions.map(box => ({ box, self: noAmount(), total: noAmount() }));
		const timesOnPath = new Uint32Array(rows.length);

		for (let node = this.firstChild[0]; node;) {
			const id = this.functionOf[node];

			addAmount(rows[id].self, 0, this.self, node);
			if (!timesOnPath[id]++)
				addAmount(rows[id].total, 0, this.total, node);
			let next = this.firstChild[node];

			for (; node && !next; node = this.parent[node]) {
				timesOnPath[this.functionOf[node]]--;
				next = this.nextSibling[node];
			}
			node = next;
		}
		this.rows = rows.filter(row => this.hasSamples(row.total, 0) && row.box.kind !== KIND.label);
		return this.rows;
	}

	/* The test in noise.c, which explains it. */
	isNoise(given, comparisons = this.sampledNodes, isTotal = true) {
		const amount = isTotal ? this.closeIn(given) : given;
		const rest = this.all.map((value, i) => value - amount[i]);
		const sum = this.evidence(amount) + (this.data.isShare ? this.evidence(rest) : 0);

		return sum <= Math.log(2 * Math.max(comparisons, 1) / FALSE_ALARM_CHANCE);
	}

	closeIn(given) {
		const amount = [...given];

		for (const side of [0, 1]) {
			const missing = (this.percent(amount, 1 - side) - this.percent(amount, side)) / this.scales[side];
			const weight = Math.max(0, Math.min(missing, this.data.pruned[side], this.all[2 * side] - amount[2 * side]));

			amount[2 * side] += weight;
			amount[2 * side + 1] += weight * this.all[2 * side + 1] / this.all[2 * side];
		}
		return amount;
	}

	evidence(amount) {
		const realSamples = (of, side) => of[2 * side + 1] ** 2 / Math.max(of[2 * side + 1] + of[4 + side], 1);
		const meanWeight = (of, side) => of[2 * side] / Math.max(realSamples(of, side), 1);
		const usual = [0, 1].map(side => meanWeight(this.all, side) * this.scales[side]);
		const heaviness = Math.max(1, ...this.data.grain.map((grain, side) =>
			(amount[2 * side] * meanWeight(amount, side) + grain * grain) /
			Math.max(amount[2 * side] + grain, 1) / meanWeight(this.all, side)));
		const units = usual.map(unit => unit * heaviness);
		const counts = units.map((unit, side) => this.percent(amount, side) / unit);
		const pooled = (counts[0] + counts[1]) / (1 / units[0] + 1 / units[1]);

		return counts.reduce((sum, count, side) =>
			sum + (count > 0 ? count * Math.log(count * units[side] / pooled) : 0), 0);
	}
}
