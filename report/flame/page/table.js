/* The functions as a table, a few hundred rows at a time. */
/* global byId, element, percentText, changeText */
/* exported Table */
'use strict';

const ROWS_AT_ONCE = 200;

class Table {
	constructor(model, state, onChoose) {
		Object.assign(this, { model, state, onChoose, limit: ROWS_AT_ONCE });
		this.columns = model.isComparison ? this.comparedColumns() : this.plainColumns();
		this.order = this.columns[model.isComparison ? 2 : 0];
		byId('more').addEventListener('click', () => {
			this.limit += ROWS_AT_ONCE;
			this.draw();
		});
	}

	percentColumn(title, part, side) {
		const value = row => this.model.percent(row[part], side);

		return { title, value, text: row => percentText(value(row)) };
	}

	plainColumns() {
		return [
			this.percentColumn('Self', 'self', 0),
			{ title: 'Samples', value: row => row.self[1] },
			this.percentColumn('Total', 'total', 0),
			{ title: 'Samples', value: row => row.total[1] },
			{ title: 'Function', value: row => row.box.name, isText: true, isLink: true },
			{ title: 'Object', value: row => row.box.object, isText: true },
		];
	}

	comparedColumns() {
		const model = this.model;
		const columnsOf = (title, part) => {
			const comparisons = model.functionRows().filter(row => model.hasSamples(row[part], 0)).length;
			const isNoise = row => model.isNoise(row[part], comparisons, part === 'total');

			return [this.percentColumn(`${title} before`, part, 0), this.percentColumn('After', part, 1), {
				title: 'Change',
				value: row => Math.abs(model.percent(row[part], 1) - model.percent(row[part], 0)),
				text: row => changeText(model, row[part]) + (isNoise(row) ? ' (noise)' : ''),
				isNoise,
			}];
		};

		return [...columnsOf('Self', 'self'), ...columnsOf('Total', 'total'),
			{ title: 'Function', value: row => row.box.name, isText: true, isLink: true }];
	}

	heading(column) {
		const cell = element('th', '', column.isText ? 'text' : ''), button = element('button', column.title);

		if (column === this.order)
			cell.setAttribute('aria-sort', column.isText ? 'ascending' : 'descending');
		button.addEventListener('click', () => {
			this.order = column;
			this.draw();
		});
		cell.append(button);
		return cell;
	}

	cell(column, row) {
		const text = (column.text || column.value)(row);
		const cell = element('td', column.isLink ? '' : text, column.isText ? 'text' : '');

		cell.classList.toggle('noise', Boolean(column.isNoise && column.isNoise(row)));
		if (column.isLink)
			cell.appendChild(element('button', text)).addEventListener('click', () => this.onChoose(text));
		return cell;
	}

	draw() {
		const { isMatch } = this.state, { value, isText } = this.order, sign = isText ? 1 : -1;
		const rows = this.model.functionRows().filter(row => !isMatch || isMatch[row.box.id])
			.sort((a, b) => sign * ((value(a) > value(b)) - (value(a) < value(b))));

		byId('columns').replaceChildren(...this.columns.map(column => this.heading(column)));
		byId('rows').replaceChildren(...rows.slice(0, this.limit).map(row => {
			const line = element('tr');

			line.append(...this.columns.map(column => this.cell(column, row)));
			return line;
		}));
		byId('more').hidden = rows.length <= this.limit;
		byId('more').textContent = `Show more of the other ${rows.length - this.limit}`;
	}
}
