/*
 * What a payload is told, and what it says.
 *
 * It is run as `NAME [key=value]...` in a scratch folder that the steps of a case share. Besides
 * its own parameters, each takes `marks=on|off`, `size=full|small`, `seed=N`,
 * `device=N|all` and `lacks=FEATURE,...`. The last value given wins. A bad one exits 2.
 *
 * `NAME --describe` needs no driver, and prints:
 *
 *	PAYLOAD name= summary= device=1			without `device`, it always uses GPU 0
 *	PARAM name= help= type=number full= small= min= max=	whole numbers
 *	PARAM name= help= type=choice|list full= small= choices=a,b,c
 *	KERNEL name=
 *
 * A run prints DEVICE first and STATUS last, and between them its own lines and these:
 *
 *	FAILURE kind= subject= detail= message=	the kernel or call; the mode or error code, or ""
 *	SUSPECT subject=			wrong data is being read again; a FAILURE follows
 *	METRIC name= value= better=higher|lower|none
 *	FACT name= value=			about the device or driver; kept with the run
 *	NOTE message=				shown with the verdict; a skip gives its reason so
 *	CHECKS count=				comparisons made; a payload with none cannot pass
 *	MODE name= rest=a,b,c			a mode begins
 *
 * `rest` is the chosen modes that come after this one, or "". A run with that as its `mode` makes
 * the checks that this run has left.
 *
 * If a device was chosen and the driver shows several, this comes even before DEVICE:
 *
 *	GPU index= count= pci=			the one that it uses; `pci` may be ""
 *
 * libfaults adds these, from cuInit on, and so even before DEVICE. Each is one whole write, and
 * comes at most once in a process for each name:
 *
 *	FAULT name= state=armed			it was given, even if `chance` spares this process
 *	FAULT name= state=struck		it has taken effect, or is about to block or abort
 *
 * A run that ends with STATUS OK has seen all that it submitted, on every stream of the recorder.
 *
 * Two payloads serve the agent. `canary` passes if the GPU works at all. `probe` prints
 * `PROBE visible=0|1`: whether the host can read a mark while its kernel is still running.
 */
#pragma once

#define PAYLOAD_DRIVER_ENV "GPUVET_LIBCUDA"  /* the driver to load; else libcuda.so.1 */
#define PAYLOAD_SEED_ENV "GPUVET_SEED"	     /* this process's own seed; the default of `seed` */
#define PAYLOAD_DEVICE_ENV "GPUVET_DEVICE"   /* the default of `device`; else 0 */
#define PAYLOAD_STATE_ENV "GPUVET_STATE_DIR" /* a folder that lasts as long as the agent */
#define SOFTGPU_DEVICES_ENV "GPUVET_SOFTGPU_DEVICES" /* how many GPUs softgpu has */

/*
 * The payload that runs call scripts: the file that a variable names, or else its own. A process
 * that has calls to show for a failure keeps them in its folder, under its process id.
 */
#define PAYLOAD_OF_SCRIPTS "explore"
#define PAYLOAD_SCRIPT_ENV "GPUVET_SCRIPT"
/* If this is set, a script that has failed hardly waits to tell late work from lost work. */
#define PAYLOAD_HASTY_ENV "GPUVET_HASTY"
#define PAYLOAD_SCRIPT_FORMAT "gpuvet-failure-%d.calls"
#define PAYLOAD_SCRIPT_GLOB "gpuvet-failure-*.calls"

#define PAYLOAD_EXIT_SKIP 77
#define PAYLOAD_DEVICES 64 /* `device` is below this */

/* In a failure's message, this goes before each cause. The label is the same in every run. */
#define CAUSE_OPENING "cause ("
#define CAUSE_FORMAT CAUSE_OPENING "%s): "

/* What `lacks` can name, and how long a list it takes. */
#define PAYLOAD_FEATURES_MAX 64
#define PAYLOAD_FEATURES                                                                       \
	"primary-context", "libraries", "extended-launch", "dynamic-shared-memory",            \
		"cooperative-launch", "clusters", "tensor-cores", "textures", "device-printf", \
		"device-malloc", "event-timing", "clock-queries", "link-queries", "streams",   \
		"events", "callbacks", "graphs", "stream-memops", "mapped-memory",             \
		"stream-priorities", "2d-copies", "unified-addressing", "managed-memory",      \
		"virtual-memory", "memory-pools", "ipc", "peer-access", "demand-paging",       \
		"memory-export", "checkpoint", "two-contexts"
