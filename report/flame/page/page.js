/* Joins the parts to the controls. */
/* global Model, Flames, Timeline, Table, byId, element, amountText */
/* exported page */
'use strict';

const VIEWS = ['top-down', 'bottom-up', 'table'];

/* Text is found whatever its case; /.../ is a regular expression, which may be malformed. */
function matcherOf(query) {
	if (query.length > 2 && query.startsWith('/') && query.endsWith('/')) {
		const pattern = new RegExp(query.slice(1, -1));

		return name => pattern.test(name);
	}
	return name => name.toLowerCase().includes(query.toLowerCase());
}

class Page {
	constructor(data) {
		const darkness = window.matchMedia('(prefers-color-scheme: dark)');

		this.state = { view: VIEWS[0], widths: 'both', isMatch: null, isDark: darkness.matches };
		this.model = new Model(data);
		this.flames = new Flames(this.model, this.state, () => this.draw());
		this.table = new Table(this.model, this.state, name => this.find(name));
		this.timeline = new Timeline(this.model, (first, last) => {
			this.model.select(first, last);
			this.flames.rebuild(true);
			this.search();
		});
		this.describe(data);
		this.listen();
		darkness.addEventListener('change', () => this.setDark(darkness.matches));
		this.setView(VIEWS[0]);
		this.setDark(this.state.isDark);
		new ResizeObserver(() => this.draw()).observe(byId('scroller'));
	}

	describe({ summary, notes }) {
		byId('title').textContent = document.title;
		byId('summary').textContent = summary;
		byId('sizing').hidden = !this.model.isComparison;
		byId('notes').hidden = !notes.length;
		if (!notes.length)
			return;
		byId('notes').firstChild.textContent =
			`${notes.length === 1 ? 'Note' : `${notes.length} notes`}: ${notes[0][0]}`;
		byId('notes').lastChild.append(...notes.map(lines => element('li', lines.join('\n'))));
	}

	listen() {
		for (const view of VIEWS)
			byId(view).addEventListener('click', () => this.setView(view));
		byId('search').addEventListener('input', () => this.search());
		byId('reset').addEventListener('click', () => this.reset());
		byId('theme').addEventListener('click', () => this.setDark(!this.state.isDark));
		byId('widths').addEventListener('change', event => {
			this.state.widths = event.target.value;
			this.flames.rebuild(true);
			this.draw();
		});
		document.addEventListener('keydown', event => {
			const wantsSearch = event.key === '/' || (event.key === 'f' && (event.ctrlKey || event.metaKey));

			if (event.key === 'Escape')
				this.reset();
			if (wantsSearch && event.target !== byId('search')) {
				event.preventDefault();
				byId('search').focus();
			}
		});
	}

	setDark(isDark) {
		this.state.isDark = isDark;
		document.documentElement.classList.toggle('dark', isDark);
		byId('legend').replaceChildren(...this.flames.legend().flatMap(([name, colour]) => {
			const swatch = element('i');

			swatch.style.background = colour;
			return [swatch, name];
		}));
		this.draw();
	}

	setView(view) {
		this.state.view = view;
		byId('scroller').scrollTop = 0;
		this.flames.rebuild(false);
		this.draw();
		if (view !== 'table')
			this.flames.scrollPastTrunk();
	}

	find(name) {
		byId('search').value = `/^${name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}$/`;
		this.setView(VIEWS[0]);
		this.search();
	}

	search() {
		const query = byId('search').value.trim(), { model, state } = this;

		try {
			state.isMatch = query ? Uint8Array.from(model.functions.map(box => box.name).map(matcherOf(query))) : null;
			byId('matched').textContent = query && `Matched: ${amountText(model, model.matched(state.isMatch))}`;
		} catch (error) {
			state.isMatch = null;
			byId('matched').textContent = error.message;
		}
		this.draw();
	}

	reset() {
		byId('search').value = '';
		this.timeline.select();
		this.flames.rebuild(false);
		this.search();
	}

	draw() {
		const isTable = this.state.view === 'table', zoom = this.flames.zoom;

		for (const view of VIEWS)
			byId(view).setAttribute('aria-pressed', view === this.state.view);
		byId('flames').hidden = byId('legend').hidden = isTable;
		byId('listing').hidden = !isTable;
		byId('reset').disabled = !zoom.parent && !byId('search').value && this.timeline.isWhole;
		byId('zoomed').textContent = `${zoom.box.name}: ${amountText(this.model, zoom.total)}`;
		if (isTable) {
			this.table.draw();
		} else {
			this.flames.layOut();
			this.flames.draw();
		}
	}
}

const page = new Page(JSON.parse(byId('data').textContent));
