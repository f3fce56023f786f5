#!/bin/bash
# On softgpu, at the default stall limit: how soon `explore` finds each fault that needs an order of
# calls, and how far and how fast that shrinks. Its C file must fail under the fault, and pass
# without. FAULTS names some to take in place of all, and SEED sets the seed.
# shellcheck source=../../payloads/bench/figures.bash
source "${0%/*}/../../payloads/bench/figures.bash"

gpuvet=$build/bin/gpuvet
deep_queues=' order:ring-wrap order:full-ring '
mapfile -t faults < <(if [ -n "${FAULTS:-}" ]; then tr ' ' '\n' <<<"$FAULTS"; else "$gpuvet" list | grep -o 'order:[a-z-]*'; fi)
cd "$figures"

# timed LOG ARG...: prints how many seconds gpuvet took. Fails unless it found a failure.
timed() {
	local began code=0

	began=$(now_us)
	"$gpuvet" "${@:2}" >"$1" 2>&1 || code=$?
	calc "($(now_us) - $began) / 1e6"
	[ $code = 1 ]
}

# c_tells FAULT
c_tells() {
	cc -Wall -Wextra -Werror -DHANG_SECONDS=3 -o test test.c -ldl -lpthread &&
		"$gpuvet" exec --softgpu --out healthy -- ./test >healthy.log &&
		! "$gpuvet" exec --softgpu --fault "$1" --out broken -- ./test >broken.log &&
		grep -q '^FAIL: ' broken.log
}

# measure FAULT: prints its row.
measure() {
	local finding shrinking lines c=no state=ok seed=${SEED:-$SRANDOM}

	if ! finding=$(timed run.log run explore --softgpu --fault "$1" --set seconds=20 --seed "$seed" --out run); then
		printf '%-26s not found, with SEED=%s\n' "$1" "$seed"
		return
	fi
	shrinking=$(timed shrink.log repro run --shrink --emit test.c --out shrink) || state=MISSED
	lines=$(sed -n 's/^smallest[^:]*: \([0-9]*\) .*/\1/p' shrink.log | tail -n 1)
	c_tells "$1" 2>/dev/null && c=yes
	found=$((found + $(calc "($finding <= 20)")))
	[[ $deep_queues == *" $1 "* ]] || [ "$(calc "(${lines:-999} <= 25 && $shrinking <= 60)")" = 1 ] || state=MISSED
	[ $c = yes ] || state=MISSED
	[ $state = ok ] || missed=1
	printf '%-26s %6.1f s %7.1f s %6s  %-7s  %s\n' "$1" "$finding" "$shrinking" "${lines:--}" $c $state
	[ $state = ok ] || { echo "SEED=$seed" && grep -A 1 '^FAIL' run.log && grep -v 'still fails$' shrink.log; } | sed 's/^/    /'
}

echo "Orders of calls, on softgpu. Targets: found in 20 s; shrunk in 60 s to 25 lines, deep queues aside"
printf '%-26s %8s %9s %6s  %s\n' fault found shrunk lines 'C tells'
found=0
for fault in "${faults[@]}"; do
	mkdir "$figures/${fault#*:}"
	cd "$figures/${fault#*:}"
	measure "$fault"
done
bound "not found in 20 s, of ${#faults[@]}" faults $((${#faults[@]} - found)) 2
exit "$missed"
