# shellcheck shell=bash disable=SC2034
# What benchmarks share. Each takes the build tree as its argument, and ends with `exit "$missed"`.
set -euo pipefail
shopt -s inherit_errexit

build=$(realpath "${1:?usage: $0 BUILD_DIR}")
trials=${TRIALS:-7}
missed=0
figures=$(mktemp -d /tmp/gv.XXXXXX)
trap 'rm -rf "$figures"' EXIT

# Ends the benchmark, as a skip, on a machine with no GPU.
require_gpu() {
	local bare=$build/obj/payloads/bench/bare status=0 why

	why=$(timeout 60 "$bare" 0 2>&1) || status=$?
	if [ $status = 77 ]; then
		echo "GPU benchmarks skipped: no GPU ($why)"
		exit 0
	elif [ $status != 0 ]; then
		echo "$bare: exit status $status: $why" >&2
		exit 1
	fi
}

now_us() {
	echo "${EPOCHREALTIME/[.,]/}"
}

# measure_time SERIES COMMAND...: adds the time that it takes to the series, under the name "ms".
measure_time() {
	local start=${EPOCHREALTIME/[.,]/}

	"${@:2}" >/dev/null
	echo "ms $(((${EPOCHREALTIME/[.,]/} - start) / 1000))" >>"$figures/$1"
}

# median SERIES NAME
median() {
	awk -v name="$2" '$1 == name { print $2 }' "$figures/$1" | sort -g |
		awk '{ values[NR] = $1 } END { print values[int((NR + 1) / 2)]; exit !NR }'
}

calc() {
	awk "BEGIN { print $1 }"
}

# row NAME UNIT FIGURE BARE LEAST MOST: the bounds are on the ratio, and either may be empty.
row() {
	awk -v name="$1" -v unit="$2" -v ours="$3" -v bare="$4" -v least="$5" -v most="$6" 'BEGIN {
		ratio = ours / bare
		met = ratio > 0 && ratio >= least + 0 && (most == "" || ratio <= most)
		target = most == "" ? ">= " least : least == "" ? "<= " most : least " to " most
		printf "%-32s %8.1f %-5s  bare %8.1f %-5s  ratio %.3f  target %s  %s\n",
			name, ours, unit, bare, unit, ratio, target, met ? "ok" : "MISSED"
		exit !met
	}' || missed=1
}

# bound NAME UNIT FIGURE MOST: for a figure that has no bare counterpart.
bound() {
	awk -v name="$1" -v unit="$2" -v ours="$3" -v most="$4" 'BEGIN {
		met = ours != "" && ours <= most
		printf "%-32s %8.2f %-5s  target <= %s  %s\n", name, ours, unit, most, met ? "ok" : "MISSED"
		exit !met
	}' || missed=1
}
