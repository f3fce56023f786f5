/* The commands, and what they share. */
#pragma once

#include "host-runner/cli/options.h"
#include "host-runner/journal/results.h"
#include "host-runner/plan/plan.h"

typedef int command_function(struct invocation *invocation, GError **error);

command_function command_run, command_exec, command_matrix, command_ab, command_resume;
command_function command_repro, command_report, command_compare, command_list, command_validate;
command_function command_history, command_init;
command_function command_show, command_shell, command_doctor, command_clean;

/* In execute.c. */

/* Makes @wanted, which must be new or empty; or, if that is NULL, the next of results/NNNN. */
char *make_results_folder(const char *wanted, GError **error);
/* Fails unless the file that @flag names can be made, and would replace nothing. */
bool check_new_file(const char *flag, const char *path, GError **error);
/* If @folder is in results/, makes results/latest name it. */
void mark_latest(const char *folder);
/* Shows the warnings of a request that will have no journal to show them. */
void print_warnings(const GPtrArray *warnings);
/* A plan whose files are all there. */
struct plan *prepare_plan(const struct request *request, GError **error);
/*
 * Carries out @plan in @folder, or goes on from @earlier, and writes its reports. Returns the exit
 * code. @results, if not NULL, gets what the journal then holds, and no summary is printed.
 */
int execute_plan(struct plan *plan, const char *folder, const struct run_record *earlier,
		 struct results **results, GError **error);
/*
 * The request of a recorded run, from its copies of its files, with @more layers, which it takes.
 * Unless the run is @trusted, nothing of it is executed to load it.
 */
struct request *request_of_record(const struct run_record *record, cJSON *more, bool trusted,
				  GError **error);

/* In consent.c. */

/* Whether the run is the user's own, or the command line vouches for it. */
bool is_trusted(const struct run_record *record, const struct invocation *invocation);
/* What the recorded part of @plan asks of this host, as lines; if it @runs, or only to load. */
GPtrArray *list_effects(const struct plan *plan, const struct invocation *invocation, bool runs);
void print_effects(const GPtrArray *effects, FILE *out);
/* Lists them, and fails unless a person at a terminal says yes. */
bool ask_consent(const struct run_record *record, const struct invocation *invocation,
		 const GPtrArray *effects, GError **error);
bool check_hook_folders(const struct request *request, const GPtrArray *arms, const char *cure,
			GError **error);
bool check_no_links(const char *folder, GError **error);

/* In earlier.c. Lists of folders are arrays of strings. */

/* The folders with journals that @given stand for. One that has none gets a warning. */
cJSON *find_baselines(const cJSON *given, GPtrArray *warnings);
/* The same for a request, once they have been found readable. */
bool set_baselines(struct request *request, const cJSON *given, GError **error);
/* The guest, scenario and params of each case there that neither passed nor was skipped. */
cJSON *failed_cells(const cJSON *folders, GError **error);

/* In dry-run.c. */
int print_plan(const struct plan *plan, bool with_xml, GError **error);

/* In pack.c. */
bool pack_case(const struct plan *plan, const char *path, GError **error);

/* In recording.c. */

/* Checks the --record among the flags of a @step, if it is there, and has the step traced. */
bool prepare_recording(cJSON *step, GError **error);
/* Copies the calls of the run's first failure, or else of its first case, to @path. */
bool save_recording(const char *folder, const char *path, GError **error);

/* In replay.c. */

/* A case of a recorded run, as it is to be run again. */
struct replay {
	const struct run_record *record;
	const struct result *original;
	const char *signature; /* NULL if it had no finding */
	const cJSON *layers;   /* of the command line */
	GPtrArray *earlier;    /* of struct result: those to run first, on the same boot */
	cJSON *smaller;	       /* an object of the parameters that shrinking has lowered */
	bool trusted;
	GPtrArray *scripts; /* if it has any: the paths of scripts or their scenarios, to run in its
			       place */
};

/* @which is a number, SCENARIO or GUEST/SCENARIO; or NULL for the first failure. */
const struct result *find_case(const struct run_record *record, const char *which, GError **error);
/* Those that ran before @result on its boot, in order. */
GPtrArray *cases_before(const struct run_record *record, const struct result *result);
/* Such as "1 (multikernel), 2 (vram) and 7 more". */
char *name_cases(const GPtrArray *cases);
struct request *replay_request(const struct replay *replay, GError **error);

/* In shrink.c. */

/* Makes @replay the smallest that gave its signature. The attempts go under @folder. */
bool shrink_replay(struct replay *replay, const char *folder, uint64_t budget_ms, GError **error);
/* Whether a case that took @tries on one boot also gives its signature as the first on a boot. */
bool check_fails_alone(struct replay *replay, const char *folder, uint64_t tries, GError **error);

/* In shrink-script.c. */

enum shrunk {
	SHRUNK_NOTHING, /* the calls alone do not bring the failure back */
	SHRUNK_UNCONFIRMED,
	SHRUNK_CONFIRMED,
};

/* Whether the case left its last calls. */
bool replay_has_calls(const struct replay *replay);
/* Writes them to @path, as a script or as C. */
bool emit_calls(const struct replay *replay, const char *path, GError **error);
/* Shrinks them, runs the result in @folder, and makes it the script of @replay. @emit_path may be
 * NULL. */
enum shrunk shrink_calls(struct replay *replay, const char *folder, uint64_t budget_ms,
			 const char *emit_path, GError **error);
