/*
 * A stand-in for Pyroscope's /ingest on loopback, with its default limits and its kinds of answer.
 * Google's pprof decodes every body. Usage: node ingest_server.js PPROF [KEY CERTIFICATE]
 *
 * In its folder it writes ./url, a JSON line in ./requests for each request, and what it takes as
 * ./taken/N.pb.gz. At each request it reads ./settings.json, if there is one:
 *   answers        what to do with the first requests: a status, "drop", "hold" or "take"
 *   retryAfter     for the header of that name
 *   authorization  the header that it demands
 *   maxAge         in seconds, as -validation.reject-older-than; the default here is no limit
 */
'use strict';

const { spawnSync } = require('child_process');
const fs = require('fs');
const zlib = require('zlib');

const [pprof, key, certificate] = process.argv.slice(2);
let count = 0;

function goTime(milliseconds) {
	return `${new Date(milliseconds).toISOString().replace('T', ' ').replace('Z', '')} +0000 UTC`;
}

function checkWindow(time, maxAge) {
	const from = Date.now() - 1000 * maxAge, to = Date.now() + 600000;

	if (time < from || time > to)
		return 'pushing IngestInput-pprof failed invalid_argument: profile with labels \'{}\' is outside of ' +
			`ingestion window (profile timestamp: ${goTime(time)}, the ingestion window ` +
			`${maxAge ? `starts at ${goTime(from)} and ` : ''}ends at ${goTime(to)})`;
}

/* Gives a status and a message, and adds what pprof read to `entry`. */
function ingest(body, entry, settings) {
	if (!/^[\w./-]+\{([\w.]+=[^,}]*,?)*\}$/.test(entry.query.name))
		return [400, 'name: invalid service name'];
	fs.writeFileSync('body', body);
	const decoded = spawnSync(pprof, ['-raw', 'body'],
		{ encoding: 'utf8', maxBuffer: Infinity, env: { HOME: process.cwd() } });

	if (entry.query.format !== 'pprof' || decoded.status !== 0)
		return [422, `parsing IngestInput-pprof failed ${decoded.stderr}`];
	const [, day, clock] = /^Time: (\S+) (\S+)/m.exec(decoded.stdout);

	entry.time = Date.parse(`${day}T${clock}Z`);
	entry.types = /^Samples:\n(.*)/m.exec(decoded.stdout)[1];
	entry.stacks = decoded.stdout.split('\nLocations\n')[0].match(/^[ \d]+: [ \d]+$/gm).length;
	if (zlib.gunzipSync(body).length > 2 << 20)
		return [429, 'push rate limit exceeded'];
	const fault = checkWindow(entry.time, settings.maxAge) ||
		(entry.stacks > 16000 && 'the profile exceeds the samples count limit') ||
		(entry.types.includes('-') && 'sample type contains -');

	if (fault)
		return [422, fault];
	fs.renameSync('body', `taken/${count}.pb.gz`);
	return [200];
}

function answer(request, response, body) {
	const settings = fs.existsSync('settings.json') ? JSON.parse(fs.readFileSync('settings.json')) : {};
	const url = new URL(request.url, 'http://127.0.0.1'), order = (settings.answers || [])[count++];
	const entry = { path: url.pathname, query: Object.fromEntries(url.searchParams), headers: request.headers };
	const [status, message] =
		request.method !== 'POST' || url.pathname !== '/ingest' ? [404, 'page not found'] :
			settings.authorization !== request.headers.authorization ? [401, 'unauthorized'] :
				typeof order === 'number' || order === 'drop' ? [order, 'as the test asked \x1b[31m'] :
					ingest(body, entry, settings);
	const respond = () => {
		if (order === 'hold' && !fs.existsSync('release'))
			return setTimeout(respond, 20);
		response.writeHead(status, { 'Retry-After': settings.retryAfter || 0, Location: '/elsewhere' });
		response.end(message && JSON.stringify({ code: 'unknown', message }));
	};

	fs.appendFileSync('requests', `${JSON.stringify({ status, at: Date.now(), ...entry })}\n`);
	if (status === 'drop')
		request.socket.destroy();
	else
		respond();
}

function receive(request, response) {
	const chunks = [];

	request.on('data', chunk => chunks.push(chunk));
	request.on('end', () => answer(request, response, Buffer.concat(chunks)));
}

const server = key ?
	require('https').createServer({ key: fs.readFileSync(key), cert: fs.readFileSync(certificate) }, receive) :
	require('http').createServer(receive);

fs.mkdirSync('taken');
server.listen(0, '127.0.0.1', () =>
	fs.writeFileSync('url', `http${key ? 's' : ''}://127.0.0.1:${server.address().port}`));
