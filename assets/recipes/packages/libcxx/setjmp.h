// Takes the place of wasi-libc's setjmp.h, which insists on WebAssembly's own exceptions.
// The compiler replaces each use of setjmp and longjmp with calls into unwind.c.

#ifndef _SETJMP_H
#define _SETJMP_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct __jmp_buf_tag {
    void *__frame;    // stands for one call of the function that called setjmp
    unsigned __label; // says which setjmp in that function it was
} jmp_buf[1], sigjmp_buf[1];

__attribute__((__returns_twice__)) int setjmp(jmp_buf);
__attribute__((__noreturn__)) void longjmp(jmp_buf, int);

// The guest has no signal mask to save.
#define setjmp setjmp
#define _setjmp setjmp
#define _longjmp longjmp
#define sigsetjmp(buffer, save_mask) setjmp(buffer)
#define siglongjmp longjmp

#ifdef __cplusplus
}
#endif

#endif
