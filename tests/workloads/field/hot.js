// Recursion, allocation and JSON, for most of a second.
'use strict';

function fib(n) {
	return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

function frames(count) {
	const all = Array.from({ length: count }, (_, id) => ({ id, name: 'x' + id }));
	return JSON.parse(JSON.stringify(all)).length;
}

for (const start = Date.now(); Date.now() - start < 800; ) {
	fib(24);
	frames(2000);
}
