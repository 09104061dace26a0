/* The box of figures beside the pointer. */
/* global byId, element */
/* exported hideTip, showTip */
'use strict';

function hideTip() {
	byId('tip').hidden = true;
}

/* Empty lines are left out. */
function showTip(lines, { clientX, clientY }) {
	const tip = byId('tip');

	tip.hidden = false;
	tip.replaceChildren(...lines.filter(Boolean).map(line => element('p', line)));
	const below = clientY + 18, fitsBelow = below + tip.offsetHeight < window.innerHeight;

	tip.style.left = `${Math.max(Math.min(clientX + 12, window.innerWidth - tip.offsetWidth - 8), 0)}px`;
	tip.style.top = `${fitsBelow ? below : Math.max(clientY - tip.offsetHeight - 8, 0)}px`;
}
