// The cases for setjmp and longjmp.

#include <setjmp.h>
#include <stdio.h>

#include "cases.h"

static jmp_buf outer, inner;

// Each level has a frame on C's stack, and a result that must never be used.
__attribute__((noinline)) static double jump_from_depth(jmp_buf buffer, int value, int depth)
{
    char frame[100];
    use(frame);
    if (depth == 0) {
        longjmp(buffer, value);
    }
    printf("carried on with %f\n", jump_from_depth(buffer, value, depth - 1));
    return 1;
}

static void jump_to_outer(void)
{
    jump_from_depth(outer, 5, 2);
}

CASE(repeated_longjmp)
{
    char *volatile top = stack_top();
    volatile int turns = 0;
    int value = setjmp(outer);
    turns++;
    if (turns < 100000) {
        jump_from_depth(outer, turns, 5);
    }
    printf("%d after %d turns, and the stack moved by %d\n", value, turns, (int)(top - stack_top()));
}

CASE(longjmp_of_zero)
{
    volatile int jumped = 0;
    printf("%d\n", sigsetjmp(outer, 1));
    if (!jumped) {
        jumped = 1;
        siglongjmp(outer, 0);
    }
}

__attribute__((noinline)) static void catch_inner(void)
{
    if (setjmp(inner) == 0) {
        jump_from_depth(inner, 1, 1);
    }
    puts("at inner");
    jump_to_outer();
}

CASE(nested_longjmp)
{
    int value = setjmp(outer);
    if (value == 0) {
        catch_inner();
    }
    printf("at outer with %d\n", value);
}

CASE(two_setjmps_in_one_function)
{
    if (setjmp(outer) != 0) {
        puts("at outer");
        return;
    }
    if (setjmp(inner) != 0) {
        puts("at inner");
        jump_to_outer();
    }
    jump_from_depth(inner, 1, 0);
}

// Each call has its own setjmp, and the jump is to one in the middle.
static void set_at_each_depth(int depth, jmp_buf *target)
{
    jmp_buf own;
    if (setjmp(own) != 0) {
        printf("landed at depth %d\n", depth);
        return;
    }
    if (depth == 5) {
        longjmp(*target, 1);
    }
    set_at_each_depth(depth + 1, depth == 2 ? &own : target);
    printf("back at depth %d\n", depth);
}

CASE(longjmp_in_recursion)
{
    set_at_each_depth(0, NULL);
}

CASE(longjmp_through_a_pointer)
{
    void (*volatile jump)(jmp_buf, int) = longjmp;
    int value = setjmp(outer);
    if (value == 0) {
        jump(outer, 3);
    }
    printf("%d\n", value);
}

CASE(longjmp_across_a_try)
{
    if (setjmp(outer) == 0) {
        call_inside_try(jump_to_outer);
    }
    puts("at outer");
}

void call_after_setjmp(void (*function)(void))
{
    if (setjmp(inner) == 0) {
        function();
    }
    puts("carried on after setjmp");
}

static void throw_after_setjmp(void)
{
    call_after_setjmp(throw_seven);
}

// The second time, what a longjmp has left behind must not be taken for another.
CASE(exception_across_a_setjmp)
{
    call_inside_try(throw_after_setjmp);
    longjmp_through_a_pointer();
    call_inside_try(throw_after_setjmp);
}

CASE(escape_by_longjmp)
{
    if (setjmp(outer) == 0) {
        call_from_outside(jump_to_outer);
    }
    puts("at outer");
}

CASE(endless_longjmp)
{
    setjmp(outer);
    longjmp(outer, 1);
}
