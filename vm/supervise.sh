#!/bin/sh
# Runs a command on an SSH host, and lets nothing of it outlive the bench:
#   supervise.sh TICK-SECONDS FOLDER NAME=VALUE... -- PROGRAM ARGUMENT...
# The bench writes "beat" now and then, and "stop" to ask for the end. The whole process
# group is killed when that input ends, which it also does when the command has ended, and
# after five ticks without a line: a dead link closes nothing.

if ! kill -s 0 -- -$$ 2>/dev/null; then
	echo "the SSH server gave this session no process group of its own, so an engine could not be stopped" >&2
	exit 1
fi

# The watchdog keeps stdout open, so ssh does not end before the group has.
trap '' TERM HUP PIPE
exec 3<&0
{
	while sleep "$1"; do echo tick; done &
	cat <&3
	echo end
} | {
	ticks=0
	while [ $ticks -lt 5 ] && read -r line; do
		case $line in
		tick) ticks=$((ticks + 1)) ;;
		beat) ticks=0 ;;
		stop) kill -s TERM -- -$$ ;;
		end) break ;;
		esac
	done
	kill -s KILL -- -$$
} &
exec 3<&- </dev/null
trap : TERM HUP PIPE # unlike an ignored signal, a caught one is not passed on

(
	if [ -d "$2" ]; then cd "$2" || exit; fi
	shift 2
	while [ "$1" != -- ]; do
		export "${1?}"
		shift
	done
	shift
	if ! command -v "$1" >/dev/null; then
		echo "this host has no $1; install it there, on the PATH that ssh gives a command: $PATH" >&2
		exit 127
	fi
	exec "$@"
)
exit
