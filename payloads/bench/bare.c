/*
 * The driver API with nothing round it. `bare 0` is an empty CUDA process: it makes a context and
 * destroys it. `bare N` also prints the rate of N empty launches, each followed by a synchronise.
 */
#include <stdio.h>
#include <stdlib.h>

#include "payloads/compat/clock.h"
#include "payloads/cuda/driver.h"
#include "protocol/payload.h"
#include "protocol/record.h"

#define CU(name, ...) check(#name, driver.name(__VA_ARGS__))

static const char ptx[] = ".version 6.3\n.target sm_50\n.address_size 64\n"
			  ".visible .entry empty()\n{\nret;\n}\n";

static struct driver driver;

static void check(const char *call, CUresult result)
{
	if (!result)
		return;
	fprintf(stderr, "%s failed with error %u\n", call, result);
	exit(result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_STUB_LIBRARY ? PAYLOAD_EXIT_SKIP
										 : EXIT_FAILURE);
}

static void launch_loop(uint64_t rounds)
{
	CUfunction function;
	CUmodule module;
	CUstream stream;
	uint64_t start;

	CU(cuModuleLoadData, &module, ptx);
	CU(cuModuleGetFunction, &function, module, "empty");
	CU(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
	start = clock_ns();
	for (uint64_t i = 0; i < rounds; i++) {
		CU(cuLaunchKernel, function, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
		CU(cuStreamSynchronize, stream);
	}
	printf("%.0f\n", (double)rounds * SECOND / (double)(clock_ns() - start));
}

int main(int argc, char **argv)
{
	const char *error;
	CUcontext context;
	CUdevice device;
	uint64_t rounds;

	if (argc != 2 || !parse_u64(argv[1], &rounds)) {
		fputs("usage: bare ROUNDS\n", stderr);
		return 2;
	}
	error = driver_load(&driver, PAYLOAD_DRIVER_ENV);
	if (error) {
		fprintf(stderr, "%s\n", error);
		return PAYLOAD_EXIT_SKIP;
	}
	CU(cuInit, 0);
	CU(cuDeviceGet, &device, 0);
	CU(cuCtxCreate, &context, CU_CTX_SCHED_AUTO, device);
	if (rounds)
		launch_loop(rounds);
	CU(cuCtxDestroy, context);
	return EXIT_SUCCESS;
}
