# shellcheck shell=bash
# Puts headless Firefox behind the functions of browser.bash. Debian 12 has no geckodriver, so this
# speaks Firefox's own Marionette, whose commands are WebDriver's. A session ends with its connection.

# start_browser FOLDER: for its files. It can look up no host.
start_browser() {
	need_packages firefox-esr fonts-dejavu-core jq
	mkdir -p "$1/profile"
	printf 'user_pref(%s);\n' '"marionette.port", 0' '"network.dns.disabled", true' '"network.proxy.type", 0' \
		'"network.connectivity-service.enabled", false' '"network.trr.mode", 5' >"$1/profile/user.js"
	HOME=$1 firefox-esr --headless --marionette --no-remote --profile "$1/profile" >"$1/firefox.log" 2>&1 3>&- &
	FIREFOX_PID=$!
	eventually test -s "$1/profile/MarionetteActivePort"
	exec {MARIONETTE}<>"/dev/tcp/127.0.0.1/$(cat "$1/profile/MarionetteActivePort")"
	read_message >/dev/null
	drive session '{}' >/dev/null
}

stop_browser() {
	kill "$FIREFOX_PID"
	wait "$FIREFOX_PID" || true
}

# A message is LENGTH:JSON, with the length in bytes.
read_message() {
	local LC_ALL=C length message
	read -r -d: -u "$MARIONETTE" length
	read -r -N "$length" -u "$MARIONETTE" message
	echo "$message"
}

drive() {
	local -A commands=([session]=NewSession [url]=Navigate [execute/sync]=ExecuteScript
		[actions]=PerformActions [back]=Back [refresh]=Refresh)
	local LC_ALL=C request="[0,1,\"WebDriver:${commands[$1]}\",$2]" answer
	printf '%d:%s' "${#request}" "$request" >&"$MARIONETTE"
	answer=$(read_message)
	[[ $answer == '[1,1,null,'* ]] || { echo "$answer" >&2 && return 1; }
	echo "${answer:10:-1}"
}

# Firefox shows a test's script only what is on the window, which the page's constants are not.
open_page() {
	drive url "{\"url\": \"file://$PWD/$1\"}" >/dev/null
	ask 'document.head.append(element("script", "Object.assign(window, { page, ROW })"))' >/dev/null
}
