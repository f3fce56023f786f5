/* The page's plots, as inline SVG. */
#pragma once

#include "host-runner/report/report.h"

void plot_comparisons(FILE *out, const struct report *report);
void plot_latencies(FILE *out, const struct report *report);
