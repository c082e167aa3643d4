// This stands for CPython: it is compiled with no thought of unwinding, and is linked outside the markers.

#include <stdio.h>
#include <string.h>

#include "cases.h"

enum { max_cases = 100 };

static struct {
    const char *name;
    void (*run)(void);
} cases[max_cases];
static int count;

void add_case(const char *name, void (*run)(void))
{
    cases[count].name = name;
    cases[count].run = run;
    count++;
}

void call_from_outside(void (*function)(void))
{
    function();
    puts("outside carries on");
}

void throw_from_outside(void)
{
    throw_seven();
    puts("outside carries on");
}

char *stack_top(void)
{
    return __builtin_frame_address(0);
}

// The compiler cannot see that this does nothing, and so must keep the memory.
void use(void *memory) {}

// With no argument, it lists the cases.
int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    for (int i = 0; i < count; i++) {
        if (argc == 1) {
            puts(cases[i].name);
        } else if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
        }
    }
    return 0;
}
