// What the files of the test program share. The program runs the case that its argument names.

#ifdef __cplusplus
extern "C" {
#endif

void add_case(const char *name, void (*run)(void));

#define CASE(name)                                                                                                     \
    static void name(void);                                                                                            \
    __attribute__((constructor)) static void add_##name(void) { add_case(#name, name); }                               \
    static void name(void)

// These are in outside.c.
void call_from_outside(void (*function)(void));
void throw_from_outside(void);
char *stack_top(void);
void use(void *memory);

// These are in exceptions.cpp.
void throw_seven(void);
void call_inside_try(void (*function)(void));

// This is in jumps.c.
void call_after_setjmp(void (*function)(void));

#ifdef __cplusplus
}
#endif
