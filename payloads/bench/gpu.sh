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

# Appends the METRIC lines of a command to the file SERIES. Usage: measure SERIES COMMAND...
measure() {
	timeout 60 "${@:2}" | sed -n 's/^METRIC name=\([^ ]*\) value=\([^ ]*\).*/\1 \2/p' >>"$figures/$1"
}

# The same for the time that the whole command takes, under the name "ms".
measure_time() {
	local start=${EPOCHREALTIME/[.,]/}

	timeout 60 "${@:2}" >/dev/null
	echo "ms $(((${EPOCHREALTIME/[.,]/} - start) / 1000))" >>"$figures/$1"
}

# median SERIES NAME
median() {
	awk -v name="$2" '$1 == name { print $2 }' "$figures/$1" | sort -g |
		sed -n "$(((trials + 1) / 2))p"
}

# row NAME UNIT FIGURE BARE LEAST MOST: the bounds are on the ratio, and either may be empty.
row() {
	awk -v name="$1" -v unit="$2" -v ours="$3" -v bare="$4" -v least="$5" -v most="$6" 'BEGIN {
		ratio = ours / bare
		met = ratio > 0 && ratio >= least + 0 && (most == "" || ratio <= most)
		target = most == "" ? ">= " least : least == "" ? "<= " most : least " to " most
		printf "%-32s %8.1f %-4s  bare %8.1f %-4s  ratio %.2f  target %s  %s\n",
			name, ours, unit, bare, unit, ratio, target, met ? "ok" : "MISSED"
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

figures=$(mktemp -d)
trap 'rm -r "$figures"' EXIT
for ((trial = 0; trial < trials; trial++)); do
	measure loop "$bare" $rounds
	for marks in off on; do
		measure $marks "$payloads/release-stress" mode=stream shape=single rounds=$rounds marks=$marks
	done
	measure_time empty "$bare" 0
	measure_time whole "$payloads/multikernel"
	measure bare-copies "$bare" 32 64
	measure copies "$payloads/copies" mode=bandwidth timed=32 timed_mib=64
	measure bare-large "$bare" 4 256
	measure vram "$payloads/vram"
done

loop=$(median loop per_second)
row "release-stress, marks off" /s "$(median off stream.per_second)" "$loop" 0.85 ""
row "release-stress, marks on" /s "$(median on stream.per_second)" "$loop" 0.80 ""
row "multikernel, whole process" ms "$(median whole ms)" "$(median empty ms)" "" 1.2
for route in {pinned,registered,pageable}.to_{device,host} device.to_device; do
	row "copies, $route" GB/s "$(median copies "${route}_gb_per_s")" \
		"$(median bare-copies "${route}_gb_per_s")" 0.95 1.05
done
# A copy reads each byte and writes it, so the memory moves twice as much as is copied.
traffic=$(median bare-large device.to_device_gb_per_s | awk '{ print 2 * $1 }')
for pass in fill check; do
	row "vram, $pass" GB/s "$(median vram ${pass}_gb_per_s)" "$traffic" 0.70 ""
done
exit $missed
