/* init: a guest file, from an image or a domain and what this host offers. */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "host-runner/base/task.h"
#include "host-runner/cli/commands.h"
#include "host-runner/prepare/boot-loaders.h"
#include "host-runner/target/survey.h"
#include "host-runner/target/target.h"
#include "protocol/record.h"

#define DOMAIN_PREFIX "domain:"
#define EMULATED_TIME_SCALE 4

struct init {
	struct inputs *inputs;
	const cJSON *flags;
	const char *image, *domain; /* one of them */
	const char *path;	    /* of the file to write */
	const struct host_survey *host;
	cJSON *file;
};

/* The line that was typed; or NULL at the end of input, after Ctrl-C, or with no terminal. */
static char *ask(struct init *init, const char *question)
{
	struct pollfd input = { STDIN_FILENO, POLLIN };
	char *line = NULL;
	size_t size = 0;

	if (!isatty(STDIN_FILENO))
		return NULL;
	printf("%s: ", question);
	fflush(stdout);
	WAIT_UNTIL(poll(&input, 1, 0) || task_interrupted(), UINT64_MAX);
	if (!task_interrupted() && getline(&line, &size, stdin) >= 0)
		return g_strstrip(inputs_text(init->inputs, line));
	g_free(line);
	return NULL;
}

static const char *default_path(struct init *init)
{
	g_autofree char *name = g_path_get_basename(init->domain ?: init->image);
	char *dot = init->image ? strrchr(name, '.') : NULL;

	if (dot && dot != name)
		*dot = '\0';
	return inputs_text(init->inputs, g_strconcat(name, ".json", NULL));
}

static bool take_source(struct init *init, const char *given, GError **error)
{
	const char *source = given ?: ask(init, "A disk image, or domain:NAME");

	if (!source || !*source)
		return fail(error, "usage: gpuvet init IMAGE, or gpuvet init domain:NAME");
	if (g_str_has_prefix(source, DOMAIN_PREFIX))
		init->domain = source + strlen(DOMAIN_PREFIX);
	else
		init->image = place_resolve(&(struct place){ init->inputs }, source);
	init->path = json_text(init->flags, "out") ?: default_path(init);
	return access(init->path, F_OK) ||
	       fail(error, "%s is there already; --out names another file", init->path);
}

/* An image beside the file is named from there, so that the two can move together. */
static void add_source(struct init *init)
{
	g_autofree char *whole = g_canonicalize_filename(init->path, NULL);
	size_t folder = strrchr(whole, '/') + 1 - whole;

	json_add_text(init->file, "uri", init->host->uri);
	if (init->domain) {
		json_add_text(init->file, "domain", init->domain);
		return;
	}
	json_add_text(init->file, "disk",
		      strncmp(init->image, whole, folder) ? init->image : init->image + folder);
	cJSON_AddTrueToObject(init->file, "network");
}

/* Of the two, only EFI can place the large BARs of today's GPUs. */
static bool add_firmware(struct init *init, GError **error)
{
	struct boot_loaders loaders;

	if (!init->image || json_get(init->flags, "firmware"))
		return true;
	if (uri_is_remote(init->host->uri))
		return fail(error, "%s is on another machine, so give --firmware", init->image);
	if (!boot_loaders_find(init->image, &loaders, error))
		return false;
	if (!loaders.bios && !init->host->efi)
		return fail(error, "%s needs EFI, and libvirt offers none; install OVMF",
			    init->image);
	json_add_text(init->file, "firmware", loaders.efi && init->host->efi ? "efi" : "bios");
	return true;
}

static void add_hardware(struct init *init)
{
	static const char *const flags[] = { "firmware", "memory", "vcpus", "disk-size", "accel" };
	const char *accel = json_text(init->flags, "accel");
	uint64_t number;

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		g_autofree char *key = g_strdelimit(g_strdup(flags[i]), "-", '_');
		const char *value = json_text(init->flags, flags[i]);

		if (value && parse_u64(value, &number))
			cJSON_AddNumberToObject(init->file, key, (double)number);
		else if (value)
			json_add_text(init->file, key, value);
	}
	if (init->image && !accel && !init->host->kvm) {
		puts("libvirt offers no KVM, so the guest will be emulated, and slow.");
		json_add_text(init->file, "accel", accel = "tcg");
	}
	if (g_strcmp0(accel, "tcg") != 0)
		return;
	/* QEMU 7.2 is not steady when it emulates several processors. */
	if (init->image && !json_get(init->file, "vcpus"))
		cJSON_AddNumberToObject(init->file, "vcpus", 1);
	cJSON_AddNumberToObject(init->file, "time_scale", EMULATED_TIME_SCALE);
	json_add_text(init->file, "boot_timeout", "15m");
}

/* Lists the GPUs, and returns the number of the first that is fit, from 1; or 0. */
static guint list_gpus(const GPtrArray *gpus)
{
	guint number = 0, first_fit = 0;

	FOR_EACH(const struct gpu_offer, offer, gpus) {
		g_autofree char *entry = cJSON_PrintUnformatted(offer->entry);
		const char *problem = offer->problem ?: "";

		printf("%3u  %s  %s%s%.*s\n", ++number, entry, offer->name,
		       *problem ? "; but " : "", (int)strcspn(problem, "\n"), problem);
		first_fit = first_fit ?: offer->fit ? number : 0;
	}
	return first_fit;
}

static void choose_gpu(struct init *init)
{
	const GPtrArray *gpus = init->host->gpus;
	uint64_t usual = list_gpus(gpus), chosen;
	g_autofree char *question = g_strdup_printf("Which GPU, or 0 for none [%lu]", usual);
	const char *answer;

	do {
		answer = gpus->len ? ask(init, question) : NULL;
		chosen = usual;
	} while (answer && *answer && (!parse_u64(answer, &chosen) || chosen > gpus->len));
	if (chosen)
		cJSON_AddItemToObject(
			init->file, "gpu",
			cJSON_Duplicate(((struct gpu_offer *)gpus->pdata[chosen - 1])->entry,
					true));
	else
		puts("The guest gets no GPU; --softgpu simulates one.");
}

static void add_gpu(struct init *init)
{
	const char *given = json_text(init->flags, "gpu");
	cJSON *entry;

	if (!given && !init->host->has_gpu)
		choose_gpu(init);
	if (!given || !strcmp(given, "none"))
		return;
	entry = cJSON_ParseWithOpts(given, NULL, true);
	if (!entry)
		json_add_text(entry = cJSON_CreateObject(),
			      g_uuid_string_is_valid(given) ? "mdev" : "pci", given);
	cJSON_AddItemToObject(init->file, "gpu", entry);
}

/* As a run will read it, so that a flag's wrong value is never written. */
static const struct guest *load(struct init *init, GError **error)
{
	g_autofree char *whole = g_canonicalize_filename(init->path, NULL);
	const struct deferred entry = { init->file,
					{ init->inputs, init->path,
					  inputs_text(init->inputs, g_path_get_dirname(whole)) } };
	const struct guest *guest =
		guest_load(&entry, name_of_file(init->path, init->inputs), NULL, NULL, error);

	return guest && guest_check_files(guest, error) ? guest : NULL;
}

/* One key to a line. */
static bool write_file(struct init *init, GError **error)
{
	g_autoptr(GString) text = g_string_new("{\n");
	FILE *file = fopen(init->path, "wxe");
	const cJSON *member;

	cJSON_ArrayForEach(member, init->file) {
		g_autofree char *value = cJSON_PrintUnformatted(member);

		g_string_append_printf(text, "  \"%s\": %s%s\n", member->string, value,
				       member->next ? "," : "\n}");
	}
	if (!file || (fputs(text->str, file) < 0) | fclose(file))
		return fail(error, "cannot write %s: %s", init->path, g_strerror(errno));
	printf("Wrote %s:\n%s", init->path, text->str);
	return true;
}

static const struct guest *make_file(struct init *init, GError **error)
{
	const struct guest *guest;

	add_source(init);
	if (!add_firmware(init, error))
		return NULL;
	add_hardware(init);
	add_gpu(init);
	guest = task_interrupted() ? NULL : load(init, error);
	return guest && write_file(init, error) ? guest : NULL;
}

static int examine_guest(const struct init *init, const struct guest *guest, GError **error)
{
	int code = vm_command(&(struct target_setup){ guest, guest->gpus }, "doctor", NULL, error);
	g_autofree char *path = shell_word(init->path);

	printf("%s: gpuvet run @smoke --on %s%s\n", code ? "Once those are cured" : "Next", path,
	       guest->gpus->len || init->host->has_gpu ? "" : " --softgpu");
	return code;
}

static int init_guest(struct init *init, const struct invocation *invocation, GError **error)
{
	const GPtrArray *operands = invocation->operands;
	const struct guest *guest;

	if (!take_source(init, operands->len ? operands->pdata[0] : NULL, error))
		return EXIT_USAGE;
	init->host = host_survey(&(struct guest){ .uri = json_text(invocation->flags, "connect"),
						  .domain = init->domain },
				 init->inputs, error);
	if (!init->host)
		return EXIT_UNTESTED;
	guest = make_file(init, error);
	return guest ? examine_guest(init, guest, error) : EXIT_USAGE;
}

int command_init(struct invocation *invocation, GError **error)
{
	g_autoptr(cJSON) file = cJSON_CreateObject();
	struct init init = { inputs_new(), invocation->own, .file = file };
	int code = init_guest(&init, invocation, error);

	inputs_free(init.inputs);
	return code;
}
