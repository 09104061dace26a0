/* Figures as words. Names reach the page only through textContent and the canvas. */
/* global KIND */
/* exported byId, element, swatches, hashOf, boxText, percentText, changeText, amountText, durationText */
'use strict';

const COUNTS = new Intl.NumberFormat('en');

function byId(id) {
	return document.getElementById(id);
}

function element(tag, text = '', className = '') {
	return Object.assign(document.createElement(tag), { textContent: text, className });
}

/* For a legend, from pairs of name and colour. */
function swatches(entries) {
	return entries.flatMap(([name, colour]) => {
		const swatch = element('i', '', 'swatch');

		swatch.style.background = colour;
		return [swatch, name];
	});
}

function hashOf(text) {
	let hash = 0;

	for (let i = 0; i < text.length; i++)
		hash = (Math.imul(hash, 31) + text.charCodeAt(i)) >>> 0;
	return hash;
}

function boxText(box) {
	return box.kind === KIND.inlined ? `${box.name} (inlined)` : box.name;
}

function percentText(percent) {
	return `${percent.toFixed(2)}%`;
}

function changeText(model, amount) {
	const change = model.percent(amount, 1) - model.percent(amount, 0);

	return `${change < 0 ? '' : '+'}${change.toFixed(2)}`;
}

function durationText(seconds) {
	if (seconds < 1)
		return `${(seconds * 1000).toFixed(0)} ms`;
	if (seconds < 120)
		return `${seconds.toFixed(1)} s`;
	return seconds < 7200 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/* `part` is as for Noise.covers(). */
function amountText(model, amount, part = 'box') {
	const share = percentText(model.percent(amount));

	if (model.isComparison)
		return `${share} before, ${percentText(model.percent(amount, 1))} after: ` +
			`${changeText(model, amount)}${model.noise.covers(amount, part) ? ', within noise' : ''}`;
	if (model.data.isTime)
		return `${share}, ${durationText(amount[0] / 1e9)}`;
	return `${share}, ${COUNTS.format(amount[1])} sample${amount[1] === 1 ? '' : 's'}` +
		(model.data.isTimer ? `, ${durationText(amount[0] / 1e9)}` : '');
}
