#!/bin/bash
# Measures the payloads on a real GPU, each figure beside the bare driver API from the same run.
# The two take turns, and each figure is a median. Exits 1 if a target is missed.
set -euo pipefail
shopt -s inherit_errexit

build=${1:?usage: gpu.sh BUILD_DIR}
bare=$build/obj/payloads/bench/bare
payloads=$build/libexec/gpuvet/payloads
trials=${TRIALS:-7}
rounds=50000
missed=0
unset GPUVET_LIBCUDA

stress_rate() {
	timeout 60 "$payloads/release-stress" mode=stream shape=single rounds=$rounds marks="$1" |
		sed -n 's/^METRIC name=stream.per_second value=\([0-9]*\).*/\1/p'
}

milliseconds() {
	local start=${EPOCHREALTIME/[.,]/}

	timeout 60 "$@" >/dev/null
	echo $(((${EPOCHREALTIME/[.,]/} - start) / 1000))
}

median() {
	printf '%s\n' "$@" | sort -n | sed -n "$((($# + 1) / 2))p"
}

# row NAME UNIT FIGURE BARE '>='|'<=' TARGET
row() {
	awk -v name="$1" -v unit="$2" -v ours="$3" -v bare="$4" -v way="$5" -v target="$6" 'BEGIN {
		ratio = ours / bare
		met = way == ">=" ? ratio >= target : ratio <= target
		printf "%-32s %7d %-2s  bare %7d %-2s  ratio %.2f  target %s %.2f  %s\n",
			name, ours, unit, bare, unit, ratio, way, target, met ? "ok" : "MISSED"
		exit !met
	}' || missed=1
}

status=0
why=$(timeout 60 "$bare" 0 2>&1) || status=$?
if [ $status = 77 ]; then
	echo "GPU benchmarks skipped: no GPU ($why)"
	exit 0
elif [ $status != 0 ]; then
	echo "$bare: exit status $status: $why" >&2
	exit 1
fi

# This also warms the JIT cache.
timeout 60 "$payloads/multikernel" | grep '^DEVICE'

loop=() off=() on=() empty=() whole=()
for ((trial = 0; trial < trials; trial++)); do
	loop+=("$(timeout 60 "$bare" $rounds)")
	off+=("$(stress_rate off)")
	on+=("$(stress_rate on)")
	empty+=("$(milliseconds "$bare" 0)")
	whole+=("$(milliseconds "$payloads/multikernel")")
done

row "release-stress, marks off" /s "$(median "${off[@]}")" "$(median "${loop[@]}")" '>=' 0.85
row "release-stress, marks on" /s "$(median "${on[@]}")" "$(median "${loop[@]}")" '>=' 0.80
row "multikernel, whole process" ms "$(median "${whole[@]}")" "$(median "${empty[@]}")" '<=' 1.2
exit $missed
