/*
 * Joins the parts to the address. Its own keys are "view", "widths" and "inlined".
 *
 * A new part takes the address, keeps its state under keys of its own, and joins `parts`, whose
 * update() is called after every change, when the model has the selected period.
 */
/* global Address, Model, Zoom, Search, Flames, Lanes, Timeline, Table, Vitals */
/* global byId, element, swatches, amountText */
/* exported page */
'use strict';

const VIEWS = ['top-down', 'bottom-up', 'table'];
/* Reset keeps these keys, which say how things are shown. All others narrow what is shown. */
const SETTINGS = ['view', 'widths', 'inlined', 'sort', 'reverse'];

class Page {
	constructor(data) {
		const darkness = window.matchMedia('(prefers-color-scheme: dark)');

		this.address = new Address(hasMoved => this.update(hasMoved));
		/* What the graph and the table both need, as update() last worked it out. */
		this.state = { view: VIEWS[0], widths: 'both', isMatch: null, isDark: darkness.matches };
		this.inputs = new Map();
		this.model = new Model(data);
		this.zoom = new Zoom(this.model, this.address);
		this.search = new Search(this.model, this.address, this.zoom);
		this.flames = new Flames(this.model, this.address, this.state);
		this.table = new Table(this.model, this.address, this.state, box => this.find(box));
		this.timeline = new (data.lanes ? Lanes : Timeline)(this.model, this.address);
		/* Vital signs are too coarse for lanes, and are then those of the whole profile. */
		this.parts = [this.search,
			new Vitals(data.vitals || [], data.lanes ? { bars: [], range: [0, Infinity] } : this.timeline)];
		this.describe(data);
		this.listen();
		darkness.addEventListener('change', () => this.setDark(darkness.matches));
		/* The model starts with the whole period. */
		this.hasChanged('period', this.timeline.range);
		this.update(true);
		this.setDark(this.state.isDark);
		new ResizeObserver(() => this.draw()).observe(byId('scroller'));
	}

	describe({ summary, notes }) {
		byId('title').textContent = document.title;
		byId('summary').textContent = summary;
		byId('sizing').hidden = !this.model.isComparison;
		byId('inlining').hidden = !this.model.hasInlined;
		byId('notes').hidden = !notes.length;
		if (!notes.length)
			return;
		byId('notes').firstChild.textContent =
			`${notes.length === 1 ? 'Note' : `${notes.length} notes`}: ${notes[0][0]}`;
		byId('notes').lastChild.append(...notes.map(lines => element('li', lines.join('\n'))));
	}

	listen() {
		const { address } = this;

		for (const view of VIEWS)
			byId(view).addEventListener('click', () => address.change({ view: view === VIEWS[0] ? '' : view }));
		for (const key of ['zoom', 'ending'])
			byId(`drop-${key}`).addEventListener('click', () => this.drop([key]));
		byId('reset').addEventListener('click', () => this.drop(this.narrowingKeys()));
		byId('theme').addEventListener('click', () => this.setDark(!this.state.isDark));
		byId('widths').addEventListener('change', ({ target }) =>
			address.change({ widths: target.selectedIndex ? target.value : '' }));
		/* Stacks then end in other functions. */
		byId('inlined').addEventListener('change', ({ target }) =>
			address.change({ inlined: target.checked ? 'apart' : '', ending: '' }));
		document.addEventListener('keydown', event => {
			const wantsSearch = event.key === '/' || (event.key === 'f' && (event.ctrlKey || event.metaKey));

			if (event.key === 'Escape')
				this.drop(this.narrowingKeys());
			if (wantsSearch && event.target !== byId('search')) {
				event.preventDefault();
				byId('search').focus();
			}
		});
	}

	setDark(isDark) {
		this.state.isDark = isDark;
		document.documentElement.classList.toggle('dark', isDark);
		byId('legend').replaceChildren(...swatches(this.flames.legend()));
		this.draw();
	}

	narrowingKeys() {
		return this.address.keys().filter(key => !SETTINGS.includes(key));
	}

	drop(keys) {
		this.address.change(Object.fromEntries(keys.map(key => [key, ''])));
		this.scrollIntoPlace();
	}

	/* From the table to that function in the graph. */
	find(box) {
		this.address.preview({ view: '', search: Search.exactly(box.name) });
		this.address.change({ zoom: this.flames.zoomShowing(box.id) });
		this.scrollIntoPlace();
	}

	/* Since the last call with that name. It saves the steps that take long in a large profile. */
	hasChanged(name, inputs) {
		const text = JSON.stringify(inputs), isNew = this.inputs.get(name) !== text;

		this.inputs.set(name, text);
		return isNew;
	}

	update(hasMoved) {
		const { address, state } = this;

		state.view = address.choice('view', VIEWS);
		state.widths = address.choice('widths', this.model.isComparison ? ['both', 'before', 'after'] : ['both']);
		this.timeline.update();
		this.updateModel();
		for (const part of this.parts)
			part.update();
		state.isMatch = this.search.isMatch;
		this.updateControls();
		this.draw();
		if (this.hasChanged('view', state.view) || hasMoved)
			this.scrollIntoPlace();
	}

	/* A graph shows its own zoom by widening a box, and the other graph's by leaving stacks out. */
	updateModel() {
		const { model, zoom, state: { view }, timeline: { range } } = this;
		const isApart = this.address.get('inlined') === 'apart';
		const byStart = view !== 'top-down', byEnding = view !== 'bottom-up';

		if (isApart !== model.isInlinedApart)
			model.countInlined(isApart);
		if (this.hasChanged('period', range))
			model[model.data.lanes ? 'selectTimes' : 'select'](...range);
		zoom.read();
		if (this.hasChanged('stacks', [range, view, isApart, byStart && zoom.node, byEnding && zoom.endingName])) {
			model.keep(zoom.mask(byStart, byEnding));
			this.flames.rebuild();
		}
		this.flames.follow(view === 'bottom-up' ? zoom.ending : zoom.start);
	}

	updateControls() {
		const { zoom: { start, ending, isLost }, flames: { zoom: item }, state } = this;

		for (const view of VIEWS)
			byId(view).setAttribute('aria-pressed', view === state.view);
		byId('flames').hidden = byId('legend').hidden = state.view === 'table';
		byId('listing').hidden = state.view !== 'table';
		byId('widths').value = state.widths;
		byId('inlined').checked = this.model.isInlinedApart;
		byId('reset').disabled = !this.narrowingKeys().length;
		byId('zoomed').textContent = (isLost ? 'The link\'s zoom is not in this profile. ' : '') +
			`${item.box.name}: ${amountText(this.model, item.total)}`;
		byId('drop-zoom').hidden = !start.length;
		byId('drop-zoom').textContent = start.length ? `× Within ${start[start.length - 1].name}` : '';
		byId('drop-ending').hidden = !ending.length;
		byId('drop-ending').textContent = `× Ending in ${ending.map(box => box.name).join(' ← ')}`;
	}

	scrollIntoPlace() {
		if (this.state.view === 'table')
			byId('scroller').scrollTop = 0;
		else
			this.flames.scrollIntoPlace();
	}

	draw() {
		if (this.state.view === 'table') {
			this.flames.pointer = null;
			this.table.draw();
		} else {
			this.flames.layOut();
			this.flames.draw();
		}
	}
}

const page = new Page(JSON.parse(byId('data').textContent));
