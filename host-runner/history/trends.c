/* Each headline metric as a series of nights, of which those that have shifted are kept. */
#include <math.h>

#include "host-runner/history/history.h"
#include "host-runner/history/shifts.h"

static void clear_shift(void *shift)
{
	g_array_unref(((struct shift *)shift)->changes);
}

static void trend_free(void *data)
{
	struct trend *trend = data;

	g_free(trend->values);
	g_array_unref(trend->shifts);
	g_free(trend);
}

/* Older journals mark no headline, so it takes the newer ones to say which metrics count. */
static bool counts(const struct tracked_metric *metric)
{
	return metric->headline || !metric->subject->has_headline;
}

static int by_metric_and_value(const void *first, const void *second)
{
	const struct measurement *a = first, *b = second;

	if (a->metric != b->metric)
		return a->metric < b->metric ? -1 : 1;
	return (a->value > b->value) - (a->value < b->value);
}

/* Puts the median of each metric's repeats at @index in its row. */
static void add_night(float **rows, const struct night *night, size_t index)
{
	g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct measurement));
	const struct measurement *sorted;

	FOR_EACH(const struct digest, digest, night->digests)
		g_array_append_vals(all, digest->measurements->data, digest->measurements->len);
	g_array_sort(all, by_metric_and_value);
	sorted = (struct measurement *)all->data;
	for (guint first = 0, end = 0; first < all->len; first = end) {
		while (end < all->len && sorted[end].metric == sorted[first].metric)
			end++;
		if (rows[sorted[first].metric])
			rows[sorted[first].metric][index] =
				sorted[(first + end - 1) / 2].value / 2 +
				sorted[(first + end) / 2].value / 2;
	}
}

static GArray *shifts_in(const float *row, const GPtrArray *nights, const struct subject *subject)
{
	GArray *shifts = g_array_new(false, false, sizeof(struct shift));
	double *values = g_new(double, nights->len);
	g_autoptr(GArray) measured = g_array_new(false, false, sizeof(size_t));
	g_autoptr(GArray) steps = NULL;
	const size_t *night;

	for (size_t i = 0; i < nights->len; i++) {
		if (isnan(row[i]))
			continue;
		values[measured->len] = row[i];
		g_array_append_val(measured, i);
	}
	night = (const void *)measured->data;
	steps = find_step_changes(values, measured->len);
	g_array_set_clear_func(shifts, clear_shift);
	for (guint i = 0; i < steps->len; i++) {
		const struct step_change *step = &g_array_index(steps, struct step_change, i);
		struct shift shift = { night[step->index - 1], night[step->index],
				       night[step->end - 1],   step->end - step->index,
				       step->before,	       step->after };

		shift.changes = facts_changed(nights->pdata[shift.previous],
					      nights->pdata[shift.run], subject);
		g_array_append_val(shifts, shift);
	}
	g_free(values);
	return shifts;
}

static void add_trend(GPtrArray *trends, const struct tracked_metric *metric, const float *row,
		      const GPtrArray *nights)
{
	g_autoptr(GArray) shifts = shifts_in(row, nights, metric->subject);
	struct trend *trend;

	if (!shifts->len)
		return;
	trend = g_new(struct trend, 1);
	*trend = (struct trend){ metric, g_new(double, nights->len), g_steal_pointer(&shifts) };
	for (guint i = 0; i < nights->len; i++)
		trend->values[i] = row[i];
	g_ptr_array_add(trends, trend);
}

static size_t latest_shift(const void *item)
{
	const GArray *shifts = (*(struct trend *const *)item)->shifts;

	return g_array_index(shifts, struct shift, shifts->len - 1).run;
}

static int latest_first(const void *a, const void *b)
{
	return (latest_shift(a) < latest_shift(b)) - (latest_shift(a) > latest_shift(b));
}

static float *empty_row(size_t count)
{
	float *row = g_new(float, count);

	for (size_t i = 0; i < count; i++)
		row[i] = NAN;
	return row;
}

GPtrArray *find_trends(const struct archive *archive, const GPtrArray *nights,
		       unsigned int *followed)
{
	GPtrArray *trends = g_ptr_array_new_with_free_func(trend_free);
	g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);

	FOR_EACH(const struct tracked_metric, metric, archive->metrics)
		g_ptr_array_add(rows, counts(metric) ? empty_row(nights->len) : NULL);
	for (guint i = 0; i < nights->len; i++)
		add_night((float **)rows->pdata, nights->pdata[i], i);
	*followed = 0;
	FOR_EACH(const struct tracked_metric, metric, archive->metrics) {
		if (!counts(metric))
			continue;
		add_trend(trends, metric, rows->pdata[metric->number], nights);
		++*followed;
	}
	g_ptr_array_sort(trends, latest_first);
	return trends;
}
