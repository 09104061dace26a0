/*
 * The stacks that the view is narrowed to. Top down zooms to how they start (the key "zoom"), and
 * Bottom up to how they end ("ending"). Every view keeps both.
 *
 * A path is written as its last name and a hash of all its names. That is short however deep the
 * stack, and still holds in a page made anew from more data.
 */
/* global hashOf */
/* exported Zoom */
'use strict';

function extendHash(hash, box) {
	if (box.hash === undefined)
		box.hash = hashOf(`${box.name}\n${box.object}\n${box.kind}`);
	const mixed = Math.imul(hash ^ box.hash, 0x9e3779b1);

	return (mixed ^ (mixed >>> 15)) >>> 0;
}

function pathName(box, hash) {
	return `${box.name.replace(/\W+/g, '_').slice(0, 40)}.${hash.toString(36)}`;
}

function hashIn(name) {
	return parseInt(name.slice(name.lastIndexOf('.') + 1), 36);
}

class Zoom {
	constructor(model, address) {
		Object.assign(this, { model, address, start: [], ending: [], node: 0, startName: '', endingName: '' });
	}

	/* For the URL. `boxes` is a path in either graph, without its root. */
	static nameOf(boxes) {
		return boxes.length ? pathName(boxes[boxes.length - 1], boxes.reduce(extendHash, 0)) : '';
	}

	/* Sets `start` and `ending`, which are paths of boxes. */
	read() {
		const { address, model } = this, startName = address.get('zoom'), endingName = address.get('ending');

		if (startName !== this.startName) {
			this.node = startName ? this.findNode(startName) : 0;
			this.start = model.pathTo(this.node);
		}
		if (endingName !== this.endingName || model.frameOf !== this.frameOf)
			this.ending = endingName ? this.findEnding(endingName) : [];
		Object.assign(this, { startName, endingName, frameOf: model.frameOf });
	}

	/* The link was made for another profile. */
	get isLost() {
		return Boolean((this.startName && !this.start.length) || (this.endingName && !this.ending.length));
	}

	findNode(name) {
		const { boxes, boxOf, parent, count } = this.model, wanted = hashIn(name);

		if (!this.hashes) {
			this.hashes = new Uint32Array(count);
			for (let node = 1; node < count; node++)
				this.hashes[node] = extendHash(this.hashes[parent[node]], boxes[boxOf[node]]);
		}
		for (let node = 1; node < count; node++)
			if (this.hashes[node] === wanted && pathName(boxes[boxOf[node]], wanted) === name)
				return node;
		return 0;
	}

	findEnding(name) {
		const { functions, functionOf, frameOf, parent, count, isStack } = this.model, wanted = hashIn(name);

		for (let leaf = 1; leaf < count; leaf++) {
			const path = [];
			let hash = 0;

			for (let node = isStack[leaf] && frameOf[leaf]; node; node = frameOf[parent[node]]) {
				const box = functions[functionOf[node]];

				path.push(box);
				hash = extendHash(hash, box);
				if (hash === wanted && pathName(box, hash) === name)
					return path;
			}
		}
		return [];
	}

	hasEnding(leaf) {
		const { functionOf, frameOf, parent } = this.model;
		let node = frameOf[leaf];

		for (const box of this.ending) {
			if (!node || functionOf[node] !== box.id)
				return false;
			node = frameOf[parent[node]];
		}
		return true;
	}

	/* By node: 1 if the stack that ends there is kept. Null if all are. */
	mask(byStart = true, byEnding = true) {
		const { parent, count } = this.model, top = byStart ? this.node : 0;

		if (!top && !(byEnding && this.ending.length))
			return null;
		const isKept = new Uint8Array(count);

		isKept[top] = 1;
		for (let node = top + 1; node < count; node++)
			isKept[node] = isKept[parent[node]];
		for (let node = top; byEnding && node < count; node++)
			isKept[node] = isKept[node] && this.hasEnding(node);
		return isKept;
	}
}
