/* Short ways with cJSON. Getters take missing and ill-typed members as absent. */
#pragma once

#include <cJSON.h>

#include "host-runner/base/base.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)

cJSON *json_get(const cJSON *object, const char *key);
/* NULL if absent. */
const char *json_text(const cJSON *object, const char *key);
/* These give 0 if absent. json_u64() also reads a string of digits. */
double json_number(const cJSON *object, const char *key);
uint64_t json_u64(const cJSON *object, const char *key);
bool json_flag(const cJSON *object, const char *key);

/* NULL becomes null. */
void json_add_text(cJSON *object, const char *key, const char *text);
/* As a string, since a JSON number would lose digits. */
void json_add_u64(cJSON *object, const char *key, uint64_t value);
/* Appends a new object to @array. */
cJSON *json_append(cJSON *array);
