// Starts an exception or a longjmp on its way up the stack. The compiler's code and the host
// (internal/wasm/meter/unwind.go) do the rest. Most names here are those that the compiler calls.

#include <setjmp.h>
#include <stdint.h>

// After a call of one of these, each function returns at once, until one is reached that may want
// to catch. The host replaces them before the module is compiled.
__attribute__((import_module("unwind"), import_name("throw"))) void unwind_by_throw(void);
__attribute__((import_module("unwind"), import_name("longjmp"))) void unwind_by_longjmp(void);

// The compiler's code reads these after each call that it guards.
uintptr_t __THREW__; // 0, or 1 for an exception, or the buffer of a longjmp
int __threwValue;    // what setjmp is to return, or 0 for an exception

// This carries a function's second result.
static int second_result;

int getTempRet0(void)
{
    return second_result;
}

void setTempRet0(int value)
{
    second_result = value;
}

void mayfly_throw(void)
{
    __THREW__ = 1;
    __threwValue = 0;
    unwind_by_throw();
}

void emscripten_longjmp(uintptr_t buffer, int value)
{
    __THREW__ = buffer;
    __threwValue = value == 0 ? 1 : value;
    unwind_by_longjmp();
}

void __wasm_setjmp(jmp_buf buffer, unsigned label, void *frame)
{
    buffer->__frame = frame;
    buffer->__label = label;
}

// Returns 0 if the buffer is another frame's. It is exported so that the host can tell which
// functions call it: only those may stop a longjmp.
__attribute__((export_name("unwind_setjmp_test"))) unsigned __wasm_setjmp_test(jmp_buf buffer, void *frame)
{
    return buffer->__frame == frame ? buffer->__label : 0;
}
