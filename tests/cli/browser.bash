# shellcheck shell=bash
# Headless Chromium through WebDriver, whose clicks and keys are real input. Needs helpers.bash.

# start_browser FOLDER: for its files. It can look up no host.
start_browser() {
	local options=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update --disable-crash-reporter
		--disable-dev-shm-usage --no-proxy-server '--host-resolver-rules=MAP * ~NOTFOUND'
		"--user-data-dir=$1/profile" '--window-size=1200,800')
	need_packages chromium chromium-driver fonts-dejavu-core curl jq
	# Its sandbox refuses root, and needs user namespaces, which a chroot or a container may lack.
	if [ "$(id -u)" -eq 0 ] || ! unshare --user true 2>/dev/null; then options+=(--no-sandbox); fi
	HOME=$1 chromedriver --port=0 >"$1/driver.log" 2>&1 3>&- &
	export DRIVER_PID=$! DRIVER
	eventually grep -qs 'successfully on port' "$1/driver.log"
	DRIVER=http://127.0.0.1:$(sed -n 's/.*successfully on port \([0-9]*\).*/\1/p' "$1/driver.log")
	DRIVER+=/session/$(drive session "$(printf '%s\n' "${options[@]}" | jq -nR '{ capabilities: { alwaysMatch: {
		"goog:chromeOptions": { args: [inputs] }, "goog:loggingPrefs": { browser: "ALL" } } } }')" | jq -r .value.sessionId)
}

stop_browser() {
	curl -s --noproxy '*' -X DELETE "$DRIVER" >/dev/null
	kill "$DRIVER_PID"
	wait "$DRIVER_PID" || true
}

# drive PATH [JSON]
drive() {
	local answer
	answer=$(curl -sS --noproxy '*' --fail-with-body ${2:+--json "$2"} "$DRIVER/$1") ||
		{ echo "$answer" >&2 && return 1; }
	echo "$answer"
}

open_page() { drive url "{\"url\": \"file://$PWD/$1\"}" >/dev/null; }

# Starting jq costs more than the browser's work, so requests are made without it.
quoted() {
	local text=${1//\\/\\\\}
	text=${text//\"/\\\"}
	printf '"%s"' "${text//[$'\n\t']/ }"
}

# ask EXPRESSION [TEXT]: its value in the page, where TEXT is arguments[0].
ask() {
	local answer
	answer=$(drive execute/sync "{\"script\": $(quoted "return $1"), \"args\": [$(quoted "${2:-}")]}") || return
	if [[ $answer =~ ^\{\"value\":(\"([^\\]*)\"|([^\"].*))\}$ ]]; then
		echo "${BASH_REMATCH[2]}${BASH_REMATCH[3]}"
	else
		jq -r .value <<<"$answer"
	fi
}

# shown SELECTOR: its text, if it is visible.
shown() { ask '(part => part.checkVisibility() ? part.innerText : "")(document.querySelector(arguments[0]))' "$1"; }

# mouse STEP...: each is "down", "up", or a place from one of the next two functions.
mouse() {
	local step actions=
	for step; do
		if [[ $step =~ ([0-9]+)[^,]*,\ *([0-9]+) ]]; then
			actions+=",{\"type\": \"pointerMove\", \"duration\": 0, \"x\": ${BASH_REMATCH[1]}, \"y\": ${BASH_REMATCH[2]}}"
		else
			actions+=",{\"type\": \"pointer${step^}\", \"button\": 0}"
		fi
	done
	drive actions "{\"actions\": [{\"type\": \"pointer\", \"id\": \"mouse\",
		\"parameters\": {\"pointerType\": \"mouse\"}, \"actions\": [${actions#,}]}]}" >/dev/null
}

part() {
	ask '(at => [at.x + at.width / 2, at.y + at.height / 2])(
		document.querySelector(arguments[0]).getBoundingClientRect())' "$1"
}

# box NAME: the first one in the flame graph with that name.
box() {
	ask '((at, { item, left, width }) => [at.x + left + width / 2, at.y + (item.depth + 0.5) * ROW])(
		byId("flames").getBoundingClientRect(),
		page.flames.rows.flat().find(placed => placed.item.box.name === arguments[0]))' "$1"
}

click() { mouse "$1" down up; }

# tip_of NAME: what hovering over that box shows, on one line.
tip_of() { mouse "$(box "$1")" && shown '#tip' | grep . | paste -sd'|'; }

# colour_of NAME: "red green blue alpha" of the pixel at that box's upper left.
colour_of() {
	ask '(({ item, left }) => byId("canvas").getContext("2d").getImageData(left + 2, item.depth * ROW + 1, 1, 1).data.join(" "))(
		page.flames.rows.flat().find(placed => placed.item.box.name === arguments[0]))' "$1"
}

# keys TEXT [HELD]: a JSON string's contents, where WebDriver's codes stand for the special keys.
keys() {
	drive actions "$(jq -c 'def each(type): split("")[] as $key | type | { type: ., value: $key };
		{ actions: [{ type: "key", id: "keys", actions: [(.[1] | each("keyDown")),
			(.[0] | each("keyDown", "keyUp")), (.[1] | each("keyUp"))] }] }' <<<"[\"$1\", \"${2:-}\"]")" >/dev/null
}

# wheel PLACE PIXELS
wheel() {
	drive actions "$(jq -c --argjson by "$2" '{ actions: [{ type: "wheel", id: "wheel", actions:
		[{ type: "scroll", x: (.[0] | floor), y: (.[1] | floor), deltaX: 0, deltaY: $by }] }] }' <<<"$1")" >/dev/null
}

# go back|forward|refresh
go() { drive "$1" '{}' >/dev/null; }

# says SELECTOR TEXT: for eventually, as the page hears of Back and of scrolling a little later.
says() { [[ $(shown "$1") == *"$2"* ]]; }

# in_sight NAME: whether a box of that name is within the window, and wide enough to read.
in_sight() {
	[ "$(ask '(({ scrollTop, clientHeight }) => page.flames.rows.flat().some(({ item, width }) =>
		item.box.name === arguments[0] && width > 40 && item.depth * ROW >= scrollTop &&
		(item.depth + 1) * ROW <= scrollTop + clientHeight))(byId("scroller"))' "$1")" = true ]
}

# Script errors and refused loads since the last call.
page_errors() { drive se/log '{"type": "browser"}' | jq -r '.value[] | select(.level == "SEVERE").message'; }

screenshot() { drive screenshot | jq -r .value | base64 -d >"$1"; }
