/* Whether a change is within noise: the test in view/noise.c, which explains it. */
/* exported Noise */
'use strict';

const FALSE_ALARM_CHANCE = 0.05;

class Noise {
	/* Make it while the model holds every stack, so that no zoom changes a verdict. */
	constructor(model) {
		const rows = model.functionRows(), countOf = part => rows.filter(row => model.hasSamples(row[part], 0)).length;

		this.model = model;
		this.tests = { box: model.sampledNodes, self: countOf('self'), total: countOf('total') };
	}

	/* `part` is a function's "self" or "total", or a "box" of the graph. */
	covers(amount, part) {
		return this.isNoise(amount, this.tests[part], part !== 'self');
	}

	/* `tests` is how many such verdicts are shown together. A total may lack what a roll-up pruned. */
	isNoise(given, tests, isTotal) {
		const amount = isTotal ? this.closeIn(given) : given;
		const rest = this.model.all.map((value, i) => value - amount[i]);
		const sum = this.evidence(amount) + (this.model.data.isShare ? this.evidence(rest) : 0);

		return sum <= Math.log(2 * Math.max(tests, 1) / FALSE_ALARM_CHANCE);
	}

	closeIn(given) {
		const { model } = this, amount = [...given];

		for (const side of [0, 1]) {
			const missing = (model.percent(amount, 1 - side) - model.percent(amount, side)) / model.scales[side];
			const room = model.all[2 * side] - amount[2 * side];
			const weight = Math.max(0, Math.min(missing, model.data.pruned[side], room));

			amount[2 * side] += weight;
			amount[2 * side + 1] += weight * model.all[2 * side + 1] / model.all[2 * side];
		}
		return amount;
	}

	evidence(amount) {
		const realSamples = (of, side) => of[2 * side + 1] ** 2 / Math.max(of[2 * side + 1] + of[4 + side], 1);
		const meanWeight = (of, side) => of[2 * side] / Math.max(realSamples(of, side), 1);
		const usual = [0, 1].map(side => meanWeight(this.model.all, side) * this.model.scales[side]);
		const heaviness = Math.max(1, ...this.model.data.grain.map((grain, side) =>
			(amount[2 * side] * meanWeight(amount, side) + grain * grain) /
			Math.max(amount[2 * side] + grain, 1) / meanWeight(this.model.all, side)));
		const units = usual.map(unit => unit * heaviness);
		const counts = units.map((unit, side) => this.model.percent(amount, side) / unit);
		const pooled = (counts[0] + counts[1]) / (1 / units[0] + 1 / units[1]);

		return counts.reduce((sum, count, side) =>
			sum + (count > 0 ? count * Math.log(count * units[side] / pooled) : 0), 0);
	}
}
