#include "host-runner/cli/options.h"

#include <string.h>

#include "host-runner/base/text.h"
#include "host-runner/cli/commands.h"

#define MANY G_MAXUINT

static const struct subcommand commands[] = {
	{ "run", "SCENARIO...", "Run scenarios, each a name, a file or an @tag", FOR_RUN, 1, MANY,
	  command_run },
	{ "exec", "-- PROGRAM [ARG...]", "Push and run a program of your own", FOR_EXEC, 1, MANY,
	  command_exec },
	{ "matrix", "FILE [SCENARIO...]", "Run every scenario of a file on each of its guests",
	  FOR_MATRIX, 1, MANY, command_matrix },
	{ "resume", "DIR", "Go on with a run that was cut short, or add to an A/B run", FOR_RESUME,
	  1, 1, command_resume },
	{ "ab", "FILE | SCENARIO...",
	  "Compare the arms of a file, or --a with --b; a program may follow --", FOR_AB, 1, MANY,
	  command_ab },
	{ "compare", "DIR_A DIR_B", "Compare two finished runs", FOR_COMPARE, 2, 2,
	  command_compare },
	{ "repro", "DIR [CASE]", "Run one case again, shrink it or pack it", FOR_REPRO, 1, 2,
	  command_repro },
	{ "report", "DIR...", "Rebuild or merge reports from journals", FOR_REPORT, 1, MANY,
	  command_report },
	{ "show", "DIR [CASE]", "Print one case, or list those that need a look", FOR_SHOW, 1, 2,
	  command_show },
	{ "history", "DIR...", "Show when failures began and metrics shifted, over many runs",
	  FOR_HISTORY, 1, MANY, command_history },
	{ "list", "[SCENARIO...]", "Show scenarios, their tags and parameters", FOR_LIST, 0, MANY,
	  command_list },
	{ "validate", "FILE...", "Check scenario, guest, matrix and expect files", FOR_VALIDATE, 1,
	  MANY, command_validate },
	{ "shell", "[DOMAIN]", "Open a terminal in a guest, or run the command that follows --",
	  FOR_SHELL, 0, MANY, command_shell },
	{ "init", "IMAGE | domain:NAME", "Write a guest file, with a GPU of this host", FOR_INIT, 0,
	  1, command_init },
	{ "doctor", "", "Check this host, and list its GPUs", FOR_DOCTOR, 0, 0, command_doctor },
	{ "clean", "[DOMAIN | ID]...",
	  "Remove what a killed run left, a kept guest or a prepared disk", FOR_CLEAN, 0, MANY,
	  command_clean },
};

/* The flags that a command reads for itself. The rest are in request_fields and step_fields. */
static const struct field own_fields[] = {
	{ NULL, parse_flag,
	  FLAG("shrink", NULL,
	       { FOR_REPRO,
		 "Find the fewest calls, or earlier cases and smallest parameters, that still fail, within --budget (5m)" }) },
	{ NULL, parse_text,
	  FLAG("emit", "FILE",
	       { FOR_REPRO, "Write the case's calls as a script (.calls) or a C program (.c)" }) },
	{ NULL, parse_flag,
	  FLAG("with-earlier", NULL,
	       { FOR_REPRO, "First run the cases that came before it on its boot" }) },
	{ NULL, parse_flag,
	  FLAG("trust", NULL,
	       { FOR_REPRO | FOR_RESUME,
		 "Let someone else's run do on this host what it asks, such as its hooks" }) },
	{ NULL, parse_flag,
	  FLAG("hooks", NULL, { FOR_REPRO | FOR_RESUME, "The same as --trust" }) },
	{ NULL, parse_flag,
	  FLAG("no-hooks", NULL, { FOR_REPRO, "Leave out the hooks that were recorded" }) },
	{ NULL, parse_text,
	  FLAG("pack", "FILE",
	       { FOR_REPRO, "Write one executable that runs the case in any guest" }) },
	{ NULL, parse_list,
	  FLAG("baseline", "DIR",
	       { FOR_REPORT | FOR_MATRIX | FOR_RUN | FOR_EXEC,
		 "Show what is new, shifted or no longer tested since that run" }) },
	{ NULL, parse_list,
	  FLAG("failed-in", "DIR",
	       { FOR_SELECTING, "Run only what failed, or was not tested, in that run" }) },
	{ NULL, parse_text,
	  FLAG("write-expect", "FILE",
	       { FOR_REPORT, "Add the failures to a file of known failures" }) },
	{ NULL, parse_text,
	  FLAG("picture", "FILE",
	       { FOR_SHOW, "Also write the picture of the case's hang, as SVG" }) },
	{ NULL, parse_list,
	  FLAG("fetch", "GLOB", { FOR_SHELL, "Bring these files back afterwards" }) },
	{ NULL, parse_text,
	  FLAG("into", "DIR",
	       { FOR_SHELL, "Where they go (in a hook, the case's files/; else here)" }) },
	{ NULL, parse_flag,
	  FLAG("kept", NULL, { FOR_CLEAN, "Also remove every guest that --keep left" }) },
	{ NULL, parse_flag,
	  FLAG("prepared", NULL,
	       { FOR_CLEAN, "Also remove every prepared disk that no run is using" }) },
	{ NULL, parse_text,
	  FLAG("gpu", "GPU",
	       { FOR_INIT,
		 "An address, a UUID, an entry as `doctor` lists them, or none (the first that is free)" }) },
	{ NULL, parse_text,
	  FLAG("firmware", "bios|efi", { FOR_INIT, "The firmware (what the image needs)" }) },
	{ NULL, parse_text,
	  FLAG("accel", "kvm|tcg", { FOR_INIT, "KVM or emulation (KVM, if there is any)" }) },
	{ NULL, parse_text, FLAG("memory", "SIZE", { FOR_INIT, "The guest's memory (4GiB)" }) },
	{ NULL, parse_text, FLAG("vcpus", "N", { FOR_INIT, "Its processors (2; 1 if emulated)" }) },
	{ NULL, parse_text,
	  FLAG("disk-size", "SIZE", { FOR_INIT, "Grow its disk to this (the image's)" }) },
	{ NULL, parse_text,
	  FLAG("out", "FILE",
	       { FOR_INIT, "The file to write (the image's or domain's name, with .json)" }) },
	{ NULL, parse_text,
	  FLAG("out", "DIR", { FOR_PLANS, "A new or empty folder for the results (results/NNNN)" },
	       { FOR_REPORT, "A folder for the reports (the run's own; results/NNNN for several)" },
	       { FOR_COMPARE, "A folder for the reports (none are written)" },
	       { FOR_HISTORY, "A folder for history.html and history.json (history)" }) },
	{ NULL, parse_flag,
	  FLAG("dry-run", NULL,
	       { FOR_PLANS, "Show the plan or the domain XML, and run nothing" }) },
	{ NULL, parse_flag, FLAG("help", NULL, { FOR_EVERY, "Show this" }) },
	{ 0 },
};

/* Each table of flags, and the member of an invocation that gets their values. */
static const struct {
	const struct field *fields;
	size_t home;
} tables[] = {
	{ step_fields, offsetof(struct invocation, step) },
	{ request_fields, offsetof(struct invocation, flags) },
	{ own_fields, offsetof(struct invocation, own) },
};

/* A flag as one command takes it. */
struct option {
	const struct field *field;
	const char *help;
	size_t home;
};

static const struct flag_use *find_use(const struct flag *flag, unsigned int bit)
{
	for (size_t i = 0; i < FLAG_USES; i++)
		if (flag->uses[i].commands & bit)
			return &flag->uses[i];
	return NULL;
}

static GPtrArray *options_of(const struct subcommand *command)
{
	GPtrArray *options = g_ptr_array_new_with_free_func(g_free);

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		g_autoptr(GPtrArray) fields = fields_with_flags(tables[i].fields);
		/* `ab` takes a program as `exec` does. */
		unsigned int bit = command->bit == FOR_AB && tables[i].fields == step_fields
					   ? FOR_EXEC
					   : command->bit;

		FOR_EACH(const struct field, field, fields) {
			const struct flag_use *use = find_use(&field->flag, bit);
			const struct option option = { field, use ? use->help : NULL,
						       tables[i].home };

			if (use)
				g_ptr_array_add(options, g_memdup2(&option, sizeof(option)));
		}
	}
	return options;
}

/* Such as `--stall D`. */
static char *usage_of(const struct field *field)
{
	g_autofree char *choices = field->choices ? g_strjoinv("|", (char **)field->choices) : NULL;
	const char *value = choices ?: field->flag.value;

	if (field->flag.alone)
		return g_strconcat("--", field->flag.name, "[=", value, "]", NULL);
	return g_strconcat("--", field->flag.name, value ? " " : NULL, value, NULL);
}

/* Lists may, and settings, whose values have the form KEY=VALUE. */
static bool may_repeat(const struct field *field)
{
	return field->parse == parse_list || (field->flag.value && strchr(field->flag.value, '='));
}

static void print_commands(FILE *out)
{
	fputs("Usage: gpuvet COMMAND [FLAG...]\n"
	      "Tells whether CUDA works in a GPU guest, and if not, which launch broke and how.\n\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-8s %-20s %s\n", commands[i].name, commands[i].operands,
			commands[i].summary);
	fputs("\n`gpuvet COMMAND --help` lists its flags, and `gpuvet --version` the version.\n"
	      "Exit codes: 0 as expected, 1 a failure, 2 bad usage, 3 not tested or not proven, 130 Ctrl-C.\n",
	      out);
}

/* The man page and completion read this: at least two spaces part a flag from its help. */
static void print_flags(FILE *out, const struct subcommand *command)
{
	g_autoptr(GPtrArray) options = options_of(command);

	fprintf(out, "Usage: gpuvet %s [FLAG...] %s\n%s.\n\n", command->name, command->operands,
		command->summary);
	FOR_EACH(const struct option, option, options) {
		g_autofree char *usage = usage_of(option->field);

		if (option->help)
			fprintf(out, "  %-20s  %s\n", usage, option->help);
	}
	if (command->bit & FOR_PLANS)
		fputs("\nPatterns, files and hooks add up. Of a flag that has one value, the last stands.\n",
		      out);
}

void print_help(FILE *out, const struct subcommand *command)
{
	if (command)
		print_flags(out, command);
	else
		print_commands(out);
}

static const struct subcommand *find_command(const char *name, GError **error)
{
	const char *names[ARRAY_SIZE(commands) + 1] = { 0 };
	g_autofree char *hint = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(commands[i].name, name))
			return &commands[i];
		names[i] = commands[i].name;
	}
	hint = text_suggest(name, names);
	g_set_error(error, GPUVET_ERROR, 0, "unknown command \"%s\"%s", name,
		    *hint ? hint : "; `gpuvet --help` lists them");
	return NULL;
}

static bool find_option(const struct subcommand *command, const char *word, struct option *found,
			GError **error)
{
	g_autoptr(GPtrArray) options = options_of(command);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *hint = NULL;

	FOR_EACH(const struct option, option, options) {
		g_autofree char *name = g_strconcat("--", option->field->flag.name, NULL);

		if (!strcmp(word, name)) {
			*found = *option;
			return true;
		}
		if (option->help)
			g_ptr_array_add(names, g_steal_pointer(&name));
	}
	g_ptr_array_add(names, NULL);
	hint = text_suggest(word, (const char **)names->pdata);
	return fail(error, "%s has no flag %s%s", command->name, word,
		    *hint ? hint : "; --help lists them");
}

/* The values of a flag that may be repeated add up. Of any other flag, the last stands. */
static void store_value(cJSON *home, const struct field *field, const char *value)
{
	const char *name = field->flag.name;
	cJSON *item = value ? cJSON_CreateString(value) : cJSON_CreateTrue();

	if (may_repeat(field)) {
		cJSON_AddItemToArray(json_get(home, name) ?: cJSON_AddArrayToObject(home, name),
				     item);
	} else {
		cJSON_DeleteItemFromObjectCaseSensitive(home, name);
		cJSON_AddItemToObject(home, name, item);
	}
}

/* Moves @at to the last word that it uses. */
static bool take_flag(struct invocation *invocation, char ***at, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(strcmp(**at, "-h") ? **at : "--help", "=", 2);
	g_autofree char *usage = NULL;
	const char *value = parts[1];
	struct option option;

	if (!find_option(invocation->command, parts[0], &option, error))
		return false;
	usage = usage_of(option.field);
	if (option.field->parse == parse_flag && value)
		return fail(error, "%s takes no value", parts[0]);
	value = value ?: option.field->flag.alone;
	if (option.field->parse != parse_flag && !value && !(value = *++*at))
		return fail(error, "%s needs a value: %s", parts[0], usage);
	if (value && !g_utf8_validate(value, -1, NULL))
		return fail(error, "%s: its value is not UTF-8", parts[0]);
	store_value(G_STRUCT_MEMBER(cJSON *, invocation, option.home), option.field, value);
	return true;
}

static bool check_operands(const struct invocation *invocation, GError **error)
{
	const struct subcommand *command = invocation->command;
	const GPtrArray *operands = invocation->operands;

	if (operands->len > command->most)
		return fail(error, "one word too many, \"%s\"; usage: gpuvet %s %s",
			    (char *)operands->pdata[command->most], command->name,
			    command->operands);
	return operands->len >= command->least ||
	       fail(error, "usage: gpuvet %s %s", command->name, command->operands);
}

bool invocation_parse(struct invocation *invocation, char **arguments, GError **error)
{
	bool flags_ended = false;

	*invocation = (struct invocation){ find_command(*arguments, error),
					   g_ptr_array_new(),
					   0,
					   cJSON_CreateObject(),
					   cJSON_CreateObject(),
					   cJSON_CreateObject() };
	if (!invocation->command)
		return false;
	for (char **at = arguments + 1; *at; at++) {
		if (flags_ended || **at != '-') {
			g_ptr_array_add(invocation->operands, *at);
			invocation->after_dashes += flags_ended;
			flags_ended |= invocation->command->bit == FOR_EXEC;
		} else if (!strcmp(*at, "--")) {
			flags_ended = true;
		} else if (!take_flag(invocation, &at, error)) {
			return false;
		}
	}
	return json_flag(invocation->own, "help") || check_operands(invocation, error);
}

void invocation_clear(struct invocation *invocation)
{
	g_ptr_array_unref(invocation->operands);
	cJSON_Delete(invocation->flags);
	cJSON_Delete(invocation->step);
	cJSON_Delete(invocation->own);
}

void invocation_add_layer(const struct invocation *invocation, cJSON *layers)
{
	cJSON_AddItemToObject(layer_append(layers), "flags",
			      cJSON_Duplicate(invocation->flags, true));
}
