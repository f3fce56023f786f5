#include "host-runner/report/plots.h"

#include <math.h>
#include <string.h>

#define WIDTH 320.0
#define MARGIN 22.0
#define RATIO_MAX 256
#define ROWS_MAX 400

struct axis {
	double low, high;
	bool logarithmic;
};

static double position(const struct axis *axis, double value)
{
	double share = axis->logarithmic ? log(fmax(value, axis->low) / axis->low) /
						   log(axis->high / axis->low)
					 : (value - axis->low) / (axis->high - axis->low);

	return MARGIN + (WIDTH - 2 * MARGIN) * CLAMP(share, 0, 1);
}

static void open_plot(FILE *out)
{
	fprintf(out, "<svg width=\"%.0f\" height=\"18\" role=\"img\">", WIDTH);
}

static void draw_line(FILE *out, const char *class, double from, double to)
{
	int half = from == to ? 9 : 0;

	fprintf(out, "<line class=\"%s\" x1=\"%.1f\" x2=\"%.1f\" y1=\"%d\" y2=\"%d\"/>", class,
		from, to, 9 - half, 9 + half);
}

static void draw_dot(FILE *out, const char *class, double x)
{
	fprintf(out, "<circle class=\"%s\" cx=\"%.1f\" cy=\"9\" r=\"4\"/>", class, x);
}

static void draw_label(FILE *out, double x, const char *text)
{
	markup(out, "<text x=\"%.1f\" y=\"13\">%s</text>", x, text);
}

struct scale {
	const char *title;
	struct axis axis;
	double middle;
	char labels[3][16];
};

/* Ratios get the least power of two, either way, that shows them all. */
static struct scale scale_for(const GPtrArray *comparisons, bool metrics)
{
	struct scale scale = { "Ratio of medians", { 0.5, 2, true }, 1, { [1] = "1" } };

	if (!metrics)
		return (struct scale){ "Failure rate, later less base",
				       { -1, 1 },
				       0,
				       { "−100", "0 points", "+100" } };
	FOR_EACH(const struct comparison, c, comparisons)
		while (c->metric && scale.axis.high < RATIO_MAX &&
		       fmax(c->effect, 1 / c->effect) > scale.axis.high)
			scale.axis.high *= 2;
	scale.axis.low = 1 / scale.axis.high;
	g_snprintf(scale.labels[0], sizeof(scale.labels[0]), "1/%g", scale.axis.high);
	g_snprintf(scale.labels[2], sizeof(scale.labels[2]), "%g", scale.axis.high);
	return scale;
}

static void open_family(FILE *out, const struct scale *scale)
{
	const double ticks[] = { scale->axis.low, scale->middle, scale->axis.high };

	fprintf(out, "<div class=\"wide\"><table><tr><th colspan=\"2\">%s<th>", scale->title);
	open_plot(out);
	for (size_t i = 0; i < ARRAY_SIZE(ticks); i++)
		draw_label(out, position(&scale->axis, ticks[i]), scale->labels[i]);
	fputs("</svg><th>With 95% intervals\n", out);
}

static void plot_comparison(FILE *out, const struct comparison *c, const struct scale *scale)
{
	g_autofree char *base = side_text(c, &c->base), *later = side_text(c, &c->later);
	g_autofree char *effect = effect_text(c);
	const char *outcome = outcome_name(c->outcome);
	double middle = position(&scale->axis, scale->middle);

	markup(out, "<tr><td><b class=\"tag %s\">%s</b><td>%s · %s<br>%s<td>", outcome, outcome,
	       c->guest, c->scenario, c->metric ?: "");
	open_plot(out);
	draw_line(out, "rule", middle, middle);
	if (isfinite(c->effect) && !isnan(c->interval.low))
		draw_line(out, outcome, position(&scale->axis, c->interval.low),
			  position(&scale->axis, c->interval.high));
	if (isfinite(c->effect))
		draw_dot(out, outcome, position(&scale->axis, c->effect));
	markup(out, "</svg><td class=\"small\">%s: %s<br>%s: %s<br>%s\n", c->base.arm, base,
	       c->later.arm, later, effect);
}

static void plot_family(FILE *out, const GPtrArray *comparisons, bool metrics)
{
	const struct scale scale = scale_for(comparisons, metrics);
	unsigned int rows = 0;

	for (int outcome = OUTCOME_CHANGED; outcome >= 0; outcome--) {
		FOR_EACH(const struct comparison, c, comparisons) {
			if (!!c->metric != metrics || (int)c->outcome != outcome ||
			    rows++ >= ROWS_MAX)
				continue;
			if (rows == 1)
				open_family(out, &scale);
			plot_comparison(out, c, &scale);
		}
	}
	if (rows)
		fputs("</table></div>\n", out);
	if (rows > ROWS_MAX)
		fprintf(out, "<p>%u more are in results.json.</p>\n", rows - ROWS_MAX);
}

void plot_comparisons(FILE *out, const struct report *report)
{
	if (!report->comparisons->len)
		return;
	fputs("<h2>Comparison</h2>\n", out);
	plot_family(out, report->comparisons, false);
	plot_family(out, report->comparisons, true);
}

static const char *const quantiles[] = { "p50_us", "p99_us", "p999_us", "max_us" };

/* The metrics of one cell that differ only in their quantile. */
struct latency {
	char *label;
	GArray *values[ARRAY_SIZE(quantiles)];
};

static void latency_free(void *data)
{
	struct latency *latency = data;

	g_free(latency->label);
	for (size_t i = 0; i < ARRAY_SIZE(quantiles); i++)
		g_array_unref(latency->values[i]);
	g_free(latency);
}

static void add_latency(GPtrArray *rows, GHashTable *by_label, const struct result *result,
			const struct metric *metric, size_t quantile)
{
	int length = (int)(strlen(metric->name) - strlen(quantiles[quantile]));
	g_autofree char *column = result_column(result), *title = result_title(result);
	g_autofree char *label =
		g_strdup_printf("%s · %s %.*s", column, title, MAX(length - 1, 0), metric->name);
	struct latency *row = g_hash_table_lookup(by_label, label);

	if (!row && rows->len < ROWS_MAX) {
		row = g_new(struct latency, 1);
		row->label = g_steal_pointer(&label);
		for (size_t i = 0; i < ARRAY_SIZE(quantiles); i++)
			row->values[i] = g_array_new(false, false, sizeof(double));
		g_hash_table_insert(by_label, row->label, row);
		g_ptr_array_add(rows, row);
	}
	if (row)
		g_array_append_val(row->values[quantile], metric->value);
}

static void plot_latency(FILE *out, const struct latency *row, const struct axis *axis)
{
	double medians[ARRAY_SIZE(quantiles)];

	markup(out, "<tr><td>%s<td>", row->label);
	open_plot(out);
	draw_line(out, "rule", MARGIN, WIDTH - MARGIN);
	for (size_t i = ARRAY_SIZE(quantiles); i--;) {
		double *values = (double *)row->values[i]->data;

		stats_sort(values, row->values[i]->len);
		medians[i] =
			values ? stats_median((struct sample){ values, row->values[i]->len }) : NAN;
		if (values)
			draw_dot(out, quantiles[i], position(axis, medians[i]));
	}
	fputs("</svg>", out);
	for (size_t i = 0; i < ARRAY_SIZE(quantiles); i++)
		fprintf(out, isnan(medians[i]) ? "<td>" : "<td class=\"number\">%.1f", medians[i]);
	fputc('\n', out);
}

void plot_latencies(FILE *out, const struct report *report)
{
	static const char *const ticks[] = { "1 µs", "100 µs", "10 ms", "1 s" };
	g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(latency_free);
	g_autoptr(GHashTable) by_label = g_hash_table_new(g_str_hash, g_str_equal);
	const struct axis axis = { 1, 1e6, true };

	FOR_EACH(const struct result, result, report->results->cases)
		FOR_EACH(const struct metric, metric, result->metrics)
			for (size_t i = 0; i < ARRAY_SIZE(quantiles); i++)
				if (g_str_has_suffix(metric->name, quantiles[i]))
					add_latency(rows, by_label, result, metric, i);
	if (!rows->len)
		return;
	fputs("<h2>Latency</h2>\n<div class=\"wide\"><table class=\"tight\"><tr><th>Medians over repeats, in µs<th>",
	      out);
	open_plot(out);
	for (size_t i = 0; i < ARRAY_SIZE(ticks); i++)
		draw_label(out, position(&axis, pow(100, (double)i)), ticks[i]);
	fputs("</svg><th class=\"p50_us\">● p50<th class=\"p99_us\">● p99"
	      "<th class=\"p999_us\">● p99.9<th class=\"max_us\">● max\n",
	      out);
	FOR_EACH(const struct latency, row, rows)
		plot_latency(out, row, &axis);
	fputs("</table></div>\n", out);
	if (rows->len == ROWS_MAX)
		fputs("<p>The rest are in results.json.</p>\n", out);
}
