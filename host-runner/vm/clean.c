/* `gpuvet clean`: undoing the ledgers that no process owns any more. */
#include <stdio.h>

#include "host-runner/vm/ledger.h"
#include "host-runner/vm/spec.h"
#include "protocol/verdict.h"

static bool clean_one(struct ledger *ledger)
{
	bool has_daemon = ledger->folder ? process_alive(&ledger->daemon) : ledger->uri != NULL;
	virConnect *connection = has_daemon ? connection_open(ledger->uri, NULL) : NULL;
	g_autoptr(GError) error = NULL;

	if (!undo_domain(ledger, connection, &error) || !undo_rest(ledger, connection, &error))
		fprintf(stderr, "gpuvet: %s: %s\n", ledger->name, error->message);
	else if (ledger->borrowed)
		printf("Unplugged the channel from %s\n", ledger->borrowed);
	else
		printf("Removed %s\n", ledger->name);
	if (connection)
		virConnectClose(connection);
	return !error;
}

static gboolean is_named(const void *data, const void *name)
{
	const struct ledger *ledger = data;

	return !g_strcmp0(name, ledger->borrowed ?: ledger->name);
}

static bool is_wanted(const struct spec *spec, const struct ledger *ledger)
{
	FOR_EACH(const char, name, spec->names)
		if (is_named(ledger, name))
			return true;
	return !spec->names->len && (!ledger->kept || spec->kept);
}

int command_clean(struct spec *spec)
{
	g_autoptr(GPtrArray) ledgers = ledger_orphans();
	int code = EXIT_OK;

	FOR_EACH(const char, name, spec->names) {
		if (g_ptr_array_find_with_equal_func(ledgers, name, is_named, NULL))
			continue;
		fprintf(stderr, "gpuvet: %s is not a guest that a run of yours left behind\n",
			name);
		return EXIT_USAGE;
	}
	FOR_EACH(struct ledger, ledger, ledgers) {
		if (is_wanted(spec, ledger))
			code = clean_one(ledger) ? code : EXIT_UNTESTED;
		else if (!spec->names->len)
			printf("Left %s, which --keep kept; name it, or give --kept\n",
			       ledger->borrowed ?: ledger->name);
	}
	if (!ledgers->len)
		puts("Nothing to remove");
	return code;
}
