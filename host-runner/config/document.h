/* Strict JSON from a file as people save it, with errors that name the line and the cause. */
#pragma once

#include "host-runner/base/json.h"

#define DOCUMENT_MAX (4 * MIB)
#define DOCUMENT_DEPTH 32

/* Errors start with `line N: `, where there is one. Repeated keys are left to the fields. */
cJSON *document_parse(const char *bytes, size_t length, GError **error);
