// WASI has no dup, with which numpy gets a FILE for a Python file in save and tofile.

#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

static ssize_t read_from(void *descriptor, char *buffer, size_t size)
{
    return read((intptr_t)descriptor, buffer, size);
}

static ssize_t write_to(void *descriptor, const char *buffer, size_t size)
{
    if (size == 0) {
        return 0;
    }
    return write((intptr_t)descriptor, buffer, size);
}

static int seek_in(void *descriptor, off_t *offset, int whence)
{
    *offset = lseek((intptr_t)descriptor, *offset, whence);
    return *offset < 0 ? -1 : 0;
}

// mayfly_borrow is fdopen, but closing the stream leaves the descriptor open.
FILE *mayfly_borrow(int descriptor, const char *mode)
{
    cookie_io_functions_t functions = {.read = read_from, .write = write_to, .seek = seek_in};
    return fopencookie((void *)(intptr_t)descriptor, mode, functions);
}
