/* One thing that went wrong. */
#pragma once

struct finding {
	char kind[32];
	char subject[64];   /* the kernel or call */
	char qualifier[64]; /* the mode or error code */
	char message[1024];
	char detail[512]; /* a second line for the report */
};

#define SET_TEXT(array, ...) ((void)snprintf(array, sizeof(array), __VA_ARGS__))
