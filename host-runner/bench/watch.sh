#!/bin/bash
# How soon a stall is shown, and what watching costs: on the GPU if there is one, else on softgpu.
# shellcheck source=../../payloads/bench/figures.bash
source "${0%/*}/../../payloads/bench/figures.bash"

softgpu=()
timeout 60 "$build/libexec/gpuvet/payloads/canary" >/dev/null || softgpu=(--softgpu)
echo "Watching a release stall ${softgpu[*]:-on the GPU}"

cpu_us() {
	awk '{ print int($1 / 1000) }' "/proc/$1/schedstat"
}

# The clock starts at the line before the launch that hangs, so the lateness is an upper bound.
for ((trial = 0; trial < trials; trial++)); do
	exec {lines}< <(exec "$build/bin/gpuvet" run multikernel "${softgpu[@]}" --verbose --stall 2s --timeout 1m \
		--fault release-stall,kernel=saxpy --out "$figures/$trial")
	runner=$!
	while read -ru "$lines" line; do
		case $line in
		'STAGE idx=2 '*)
			began=$(now_us)
			read -r agent <"/proc/$runner/task/$runner/children" || true
			used=$(cpu_us "$agent")
			;;
		'FAIL '*)
			waited=$(($(now_us) - began))
			echo "late $(calc "$waited / 1e6 - 2")"
			echo "cpu $(calc "100 * ($(cpu_us "$agent") - $used) / $waited")"
			;;
		esac
	done >>"$figures/stall"
done
bound "verdict after the stall limit" s "$(median stall late)" 0.25
bound "agent's share of a core" % "$(median stall cpu)" 1
exit "$missed"
