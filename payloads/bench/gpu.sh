#!/bin/bash
# Measures the payloads on a real GPU, each figure beside the bare driver API from the same run.
# The two take turns, and each figure is a median. Exits 1 if a target is missed.
# shellcheck source=figures.bash
source "${0%/*}/figures.bash"

bare=$build/obj/payloads/bench/bare
payloads=$build/libexec/gpuvet/payloads
rounds=50000
unset GPUVET_LIBCUDA

# Appends the METRIC lines of a command to the file SERIES. Usage: measure SERIES COMMAND...
measure() {
	timeout 60 "${@:2}" | sed -n 's/^METRIC name=\([^ ]*\) value=\([^ ]*\).*/\1 \2/p' >>"$figures/$1"
}

require_gpu

# This also warms the JIT cache.
timeout 60 "$payloads/multikernel" | grep '^DEVICE'

# Two processes of one launch loop differ by more than the checks cost, so there are many.
for ((trial = 0; trial < 3 * trials; trial++)); do
	measure loop "$bare" $rounds
	for marks in off on; do
		measure $marks "$payloads/release-stress" mode=stream shape=single rounds=$rounds marks=$marks
	done
done
for ((trial = 0; trial < trials; trial++)); do
	measure_time empty timeout 60 "$bare" 0
	measure_time whole timeout 60 "$payloads/multikernel"
	measure bare-copies "$bare" 32 64
	measure copies "$payloads/copies" mode=bandwidth timed=32 timed_mib=64
	measure bare-large "$bare" 4 256
	measure vram "$payloads/vram"
done

loop=$(median loop per_second)
row "release-stress, marks off" /s "$(median off stream.per_second)" "$loop" 0.85 ""
row "release-stress, marks on" /s "$(median on stream.per_second)" "$loop" 0.95 ""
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
exit "$missed"
