/* The search box: which functions match, and their share. Its key is "search". */
/* global KIND, byId, amountText, percentText */
/* exported Search */
'use strict';

/* Text is found whatever its case; /.../ and /.../i are regular expressions, which may be malformed. */
function matcherOf(query) {
	const [, source, flags] = /^\/(.+)\/(i?)$/.exec(query) || [];

	if (!source)
		return text => text.toLowerCase().includes(query.toLowerCase());
	const pattern = new RegExp(source, flags);

	return text => pattern.test(text);
}

class Search {
	constructor(model, address, zoom) {
		Object.assign(this, { model, address, zoom, isMatch: null });
		byId('search').addEventListener('input', () => address.change({ search: byId('search').value }, 'typing'));
	}

	static exactly(name) {
		return `/^${name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}$/`;
	}

	/* By function. */
	matches(query) {
		const isFound = matcherOf(query);

		return Uint8Array.from(this.model.functions,
			box => box.id && (isFound(box.name) || (box.object && isFound(box.object))));
	}

	update() {
		const typed = this.address.get('search'), query = typed.trim();

		if (byId('search').value !== typed)
			byId('search').value = typed;
		try {
			this.isMatch = query ? this.matches(query) : null;
			byId('matched').textContent = query &&
				(this.isMatch.includes(1) ? this.shareText() : this.explainNothing(query));
		} catch (error) {
			this.isMatch = null;
			byId('matched').textContent = `${error.message}. Without the slashes, it is plain text.`;
		}
	}

	shareText() {
		const { model } = this, mask = this.zoom.mask(), { total, self, zoomed } = model.matched(this.isMatch, mask);

		if (!model.hasSamples(total, 0))
			return `It matches, but has no samples in this ${mask ? 'zoom' : 'period'}; Reset shows everything`;
		if (model.isComparison)
			return `Matched. Self: ${amountText(model, self, 'self')}. Total: ${amountText(model, total, 'total')}`;
		return `Matched: ${amountText(model, total)}` +
			(mask ? `; ${percentText(100 * total[0] / (zoomed[0] || 1))} of the zoom` : '');
	}

	explainNothing(query) {
		const escaped = query.replace(/[\\^$.+()[\]{}|]/g, '\\$&');
		const guesses = query.startsWith('/') ? [`${query}i`, `${query}/`] :
			[`/${query}/i`, `/${escaped.replace(/\*/g, '.*').replace(/\?/g, '.')}/i`];
		const better = guesses.reverse().find(guess => this.findsAny(guess));

		if (better)
			return `Nothing matches. A pattern goes between slashes, and i ignores case: try ${better}`;
		return 'No function or object has that in its name' +
			(this.model.functions.some(box => box.kind === KIND.unnamed) ? '; some code here has no names' : '');
	}

	findsAny(query) {
		try {
			return this.matches(query).includes(1);
		} catch (malformed) {
			return false;
		}
	}
}
