/*
 * The view's state, kept in the URL's fragment as KEY=VALUE&... so that reload, Back and links work.
 *
 * Nothing else holds state. A control calls change(), and then every part reads its keys with get()
 * and draws. A key at its default is left out, and any value may have been typed by hand.
 */
/* exported Address */
'use strict';

class Address {
	/* `onChange` is told whether the browser moved here, as by Back, and not a control. */
	constructor(onChange) {
		this.onChange = onChange;
		this.read();
		window.addEventListener('hashchange', () => {
			this.read();
			onChange(true);
		});
	}

	read() {
		this.values = new URLSearchParams(window.location.hash.slice(1));
		this.gesture = null;
	}

	/* Empty if it is not set. */
	get(key) {
		return this.values.get(key) || '';
	}

	/* One of `choices`, of which the first is the default. */
	choice(key, choices) {
		return choices.includes(this.get(key)) ? this.get(key) : choices[0];
	}

	keys() {
		return [...this.values.keys()];
	}

	/* Shows the changes, but leaves the URL to a later change(): browsers ration those. */
	preview(changes) {
		for (const [key, value] of Object.entries(changes))
			if (value === '')
				this.values.delete(key);
			else
				this.values.set(key, value);
		this.onChange(false);
	}

	/* An empty value removes its key. Changes in a row with the same `gesture` are one step for Back. */
	change(changes, gesture = null) {
		this.preview(changes);
		const fragment = this.values.toString();

		if (fragment === window.location.hash.slice(1))
			return;
		const url = window.location.href.split('#')[0] + (fragment && `#${fragment}`);

		if (gesture && gesture === this.gesture)
			window.history.replaceState(null, '', url);
		else
			window.history.pushState(null, '', url);
		this.gesture = gesture;
	}
}
