/* The file around test(): its objects, its kernels, a context, and main(). */
#include "host-runner/emit/writer.h"
#include "protocol/script/contents.h"

#define NAMES_A_LINE 12
#define THREADS_PER_US 4 /* of a simulator */
#define BYTES_PER_US 100

static const char head[] =
	"/*\n"
	" * A test of a CUDA driver. It needs no toolkit:\n"
	" *\n"
	" *	cc FILE -ldl -lpthread && ./a.out\n"
	" *\n"
	" * It exits with 0 if the driver does all that test() asks, with 2 if no driver starts, and\n"
	" * with 1 after %s.\n"
	" */\n"
	"#define _GNU_SOURCE\n"
	"\n"
	"#ifndef HANG_SECONDS\n"
	"#define HANG_SECONDS %lu\n"
	"#endif\n";

/* How long the script's own work may keep one call waiting. */
static double busy_seconds(const struct script *script)
{
	double us = 0, replays = 1;

	for (const struct script_call *call = script->calls; call < script->calls + script->count;
	     call++) {
		double threads = (double)script_blocks(call) * call->block[0] * call->block[1] *
				 call->block[2];
		double bytes = call->verb >= VERB_LAUNCH ? (double)call->bytes * call->rows : 0;

		us += call->times * (call->us + threads / THREADS_PER_US + bytes / BYTES_PER_US);
		replays += call->verb == VERB_LAUNCH_GRAPH ? call->times : 0;
	}
	return MIN(us * replays / 1e6, 3600);
}

static void declare(GString *out, GHashTable *used, const char *type, const char *prefix,
		    uint32_t most)
{
	unsigned int count = 0;

	for (uint32_t number = 1; number <= most; number++) {
		g_autofree char *name = g_strdup_printf("%s%u", prefix, number);

		if (!g_hash_table_contains(used, name))
			continue;
		if (count % NAMES_A_LINE)
			g_string_append_printf(out, ", %s", name);
		else
			g_string_append_printf(out, "%sstatic %s %s", count ? ";\n" : "", type,
					       name);
		count++;
	}
	g_string_append(out, count ? ";\n" : "");
}

static void declare_objects(GString *out, const struct writer *writer, GHashTable *used)
{
	size_t start = out->len;

	declare(out, used, "CUstream", "s", SCRIPT_STREAMS);
	declare(out, used, "CUevent", "e", SCRIPT_EVENTS);
	declare(out, used, "struct buffer", "b", SCRIPT_BUFFERS);
	declare(out, used, "struct job", "job", writer->jobs);
	declare(out, used, "unsigned int", "held", writer->holds);
	declare(out, used, "CUgraphExec", "g", SCRIPT_GRAPHS);
	if (g_hash_table_contains(used, "captured"))
		g_string_append(out, "static CUgraph captured;\n");
	if (out->len > start)
		g_string_insert_c(out, (gssize)start, '\n');
}

static void write_kernels(struct writer *w)
{
	static const char *const stages[SCRIPT_KERNELS] = { "\"\"", "THROUGH_SHARED",
							    "THROUGH_LOCAL" };

	g_string_append(w->out, "\nstatic const char ptx[] =\n"
				"\t\".version 6.3\\n.target sm_50\\n.address_size 64\\n\"");
	for (size_t i = 0; i < SCRIPT_KERNELS; i++)
		if (w->kernels >> i & 1)
			g_string_append_printf(w->out, "\n\tKERNEL(\"%s\", %s)",
					       script_kernel_names[i], stages[i]);
	g_string_append(w->out, ";\n");
	for (size_t i = 0; i < SCRIPT_KERNELS; i++)
		if (w->kernels >> i & 1)
			g_string_append_printf(w->out, "static CUfunction %s;\n",
					       script_kernel_names[i]);
	g_string_append(w->out, "\nstatic void load_kernels(void)\n{\n\tCUmodule module;\n\n");
	say(w, "CHECK(cuModuleLoadData(&module, ptx));");
	for (size_t i = 0; i < SCRIPT_KERNELS; i++)
		if (w->kernels >> i & 1)
			say(w, "CHECK(cuModuleGetFunction(&%s, module, \"%s\"));",
			    script_kernel_names[i], script_kernel_names[i]);
	g_string_append(w->out, "}\n");
}

static void write_other_kernel(struct writer *w)
{
	g_string_append(w->out, "\nstatic void load_other_kernel(void)\n{\n\tCUmodule module;\n\n");
	say(w, "CHECK(cuModuleLoadData(&module, ptx));");
	say(w, "CHECK(cuModuleGetFunction(&other_stand_in, module, \"stand_in\"));");
	g_string_append(w->out, "}\n");
}

static void write_context(struct writer *w, bool has_words)
{
	g_string_append(w->out, "\nstatic void open_context(unsigned int flags)\n{\n");
	say(w, "starting_up = 1;");
	say(w, "CHECK(cuCtxCreate(&context, flags, device));");
	if (has_words)
		say(w, "map_words();");
	if (w->kernels) {
		say(w, "load_kernels();");
		say(w, "CHECK(cuMemAlloc(&counters, sizeof(counted)));");
		say(w, "clear_counters();");
	}
	say(w, "starting_up = 0;");
	g_string_append(w->out, "}\n");
}

static void write_main(struct writer *w)
{
	g_string_append(w->out, "\nint main(void)\n{\n\tpthread_t watcher;\n\n");
	say(w, "starting_up = 1;");
	say(w, "pthread_create(&watcher, NULL, watchdog, NULL);");
	say(w, "load_driver();");
	say(w, "open_device();");
	if (w->options->rounds > 1)
		say(w,
		    "for (; round_number < %u; round_number++) { /* it may not fail every time */",
		    w->options->rounds);
	w->depth += w->options->rounds > 1;
	say(w, "open_context(CU_CTX_SCHED_AUTO);");
	say(w, "test();");
	write_context_end(w);
	w->depth = 0;
	if (w->options->rounds > 1)
		say(w, "}");
	say(w, "puts(\"PASS\");");
	say(w, "return 0;");
	g_string_append(w->out, "}\n");
}

static char *write_code(struct writer *writer)
{
	g_autofree char *test = write_test(writer);
	g_autoptr(GHashTable) used = identifiers_in(test);

	writer->out = g_string_new(NULL);
	if (writer->kernels)
		write_kernels(writer);
	if (writer->has_other_context)
		write_other_kernel(writer);
	write_context(writer,
		      g_hash_table_contains(used, "WORD") || g_hash_table_contains(used, "hold"));
	declare_objects(writer->out, writer, used);
	g_string_append(writer->out, test);
	write_main(writer);
	return g_string_free(writer->out, false);
}

char *emit_c(const struct script *script, const struct emit_options *options)
{
	g_autofree struct writer *writer = g_new0(struct writer, 1);
	g_autofree struct written *lines = g_new0(struct written, script->count + 1);
	g_autofree char *code = NULL, *pieces = NULL;
	GString *file = g_string_new(NULL);

	writer->script = script;
	writer->options = options;
	writer->lines = lines;
	for (size_t i = 0; i < script->count; i++) {
		const struct script_call *call = &script->calls[i];

		writer->has_other_context |= call->stream == SCRIPT_OTHER_CONTEXT;
		if (call->verb == VERB_LAUNCH || call->stream == SCRIPT_OTHER_CONTEXT)
			writer->kernels |= 1U << call->kernel;
	}
	code = write_code(writer);
	pieces = pieces_for(code);
	script_order_free(&writer->order);
	g_string_printf(file, head,
			options->checks_results ? "a wrong result, an error or a hang"
						: "an error or a hang",
			(options->stall_ms + 999) / 1000 + (uint64_t)(busy_seconds(script) + 0.5));
	if (writer->kernels)
		g_string_append_printf(file, "#define LAUNCHES %u\n", MAX(writer->launches, 1));
	g_string_append_printf(file, "%s%s", pieces, code);
	return g_string_free(file, false);
}
