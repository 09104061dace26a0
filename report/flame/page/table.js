/* The functions as a table, a few hundred rows at a time. Its keys are "sort" and "reverse". */
/* global KIND, byId, element, percentText, changeText, durationText */
/* exported Table */
'use strict';

const ROWS_AT_ONCE = 200;

class Table {
	constructor(model, address, state, onChoose) {
		Object.assign(this, { model, address, state, onChoose, limit: ROWS_AT_ONCE });
		this.columns = model.isComparison ? this.comparedColumns() : this.plainColumns();
		byId('columns').append(...this.columns.map(column => this.heading(column)));
		byId('more').addEventListener('click', () => {
			this.limit += ROWS_AT_ONCE;
			this.draw();
		});
	}

	percentColumn(key, title, part, side) {
		const value = row => this.model.percent(row[part], side);

		return { key, title, value, text: row => percentText(value(row)) };
	}

	nameColumn() {
		return { key: 'function', title: 'Function', value: row => row.box.name, isText: true, isName: true };
	}

	amountColumn(part) {
		const key = `${part}-samples`;

		if (!this.model.data.isTime)
			return { key, title: 'Samples', value: row => row[part][1] };
		return { key, title: 'Time', value: row => row[part][0], text: row => durationText(row[part][0] / 1e9) };
	}

	plainColumns() {
		return [
			this.percentColumn('self', 'Self', 'self', 0),
			this.amountColumn('self'),
			this.percentColumn('total', 'Total', 'total', 0),
			this.amountColumn('total'),
			this.nameColumn(),
			{ key: 'object', title: 'Object', value: row => row.box.object, isText: true },
		];
	}

	comparedColumns() {
		const model = this.model;
		const columnsOf = (title, part) => {
			const isNoise = row => model.noise.covers(row[part], part);

			return [
				this.percentColumn(`${part}-before`, `${title} before`, part, 0),
				this.percentColumn(`${part}-after`, 'After', part, 1),
				{
					key: `${part}-change`,
					title: 'Change',
					value: row => model.percent(row[part], 1) - model.percent(row[part], 0),
					text: row => changeText(model, row[part]) + (isNoise(row) ? ' (noise)' : ''),
					isNoise,
				},
			];
		};

		return [...columnsOf('Self', 'self'), ...columnsOf('Total', 'total'), this.nameColumn()];
	}

	/* Until a heading is chosen, a comparison has the largest changes first, whichever their way. */
	order() {
		const column = this.columns.find(({ key }) => key === this.address.get('sort'));
		const isReversed = Boolean(this.address.get('reverse'));

		if (column)
			return { column, value: column.value, isAscending: column.isText ? !isReversed : isReversed };
		if (this.model.isComparison)
			return { value: row => Math.abs(this.columns[2].value(row)), isAscending: false };
		return { column: this.columns[0], value: this.columns[0].value, isAscending: false };
	}

	heading(column) {
		const cell = element('th', '', column.isText ? 'text' : ''), button = element('button', column.title);

		button.addEventListener('click', () => {
			const reverses = this.order().column === column && !this.address.get('reverse');

			this.address.change({ sort: column.key, reverse: reverses ? '1' : '' });
			byId('scroller').scrollTop = 0;
		});
		cell.append(button);
		return cell;
	}

	markOf(row) {
		if (!this.model.isComparison)
			return row.box.kind === KIND.inlined ? 'inlined' : '';
		if (!row.total[1])
			return 'new';
		return row.total[3] ? '' : 'gone';
	}

	cell(column, row) {
		const text = (column.text || column.value)(row);
		const cell = element('td', column.isName ? '' : text, column.isText ? 'text' : '');

		cell.classList.toggle('noise', Boolean(column.isNoise && column.isNoise(row)));
		if (column.isName)
			cell.appendChild(element('button', text)).addEventListener('click', () => this.onChoose(row.box));
		if (column.isName && this.markOf(row))
			cell.append(element('small', ` (${this.markOf(row)})`));
		return cell;
	}

	emptyText() {
		const { isMatch } = this.state, { boxes, isInlinedApart } = this.model;

		if (isMatch && !isInlinedApart && boxes.some(box => box.kind === KIND.inlined && isMatch[box.id]))
			return 'What matches is inlined, and so part of its callers. Count inlined functions apart to list it.';
		return 'No function to list.';
	}

	draw() {
		const { isMatch } = this.state, { column: sorted, value, isAscending } = this.order();
		const rows = this.model.functionRows().filter(row => !isMatch || isMatch[row.box.id])
			.sort((a, b) => (isAscending ? 1 : -1) * ((value(a) > value(b)) - (value(a) < value(b))));

		this.columns.forEach((column, i) => {
			if (column === sorted)
				byId('columns').cells[i].setAttribute('aria-sort', isAscending ? 'ascending' : 'descending');
			else
				byId('columns').cells[i].removeAttribute('aria-sort');
		});
		byId('rows').replaceChildren(...rows.slice(0, this.limit).map(row => {
			const line = element('tr');

			line.append(...this.columns.map(column => this.cell(column, row)));
			return line;
		}));
		byId('empty').hidden = rows.length > 0;
		byId('empty').textContent = this.emptyText();
		byId('more').hidden = rows.length <= this.limit;
		byId('more').textContent = `Show more of the other ${rows.length - this.limit}`;
	}
}
