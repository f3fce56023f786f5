/*
 * The start-up code of glibc 2.34 and later asks for a new __libc_start_main, and leaves it to run
 * the constructors. The linker sends that call here, to the old one, which has to be told how.
 */
typedef int main_function(int argc, char **argv, char **env);
typedef void init_function(int argc, char **argv, char **env);
typedef int start_function(main_function *main, int argc, char **argv, init_function *init,
			   void (*fini)(void), void (*loader_fini)(void), void *stack_end);

extern init_function *const __init_array_start[], *const __init_array_end[];
start_function old_start_main, __wrap___libc_start_main;
GLIBC_PIN_AS(old_start_main, __libc_start_main);

static void run_constructors(int argc, char **argv, char **env)
{
	for (init_function *const *at = __init_array_start; at != __init_array_end; at++)
		(*at)(argc, argv, env);
}

int __wrap___libc_start_main(main_function *main, int argc, char **argv, init_function *init,
			     void (*fini)(void), void (*loader_fini)(void), void *stack_end)
{
	return old_start_main(main, argc, argv, init ? init : run_constructors, fini, loader_fini,
			      stack_end);
}
