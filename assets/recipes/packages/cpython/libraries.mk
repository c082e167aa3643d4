# Builds the C libraries that CPython links: make -f libraries.mk sources=DIR target_flags=FLAGS
# Their own build systems spend longer probing than compiling, and all that they
# would learn about WASI is written here.

CC := wasm-cc

zlib := adler32 compress crc32 deflate infback inffast inflate inftrees trees uncompr zutil
bzip2 := blocksort bzlib compress crctable decompress huffman randtable

lzma_dir := $(sources)/xz/src/liblzma
lzma_unwanted := %_tablegen.c %_small.c %_mt.c %/outqueue.c %/hardware_cputhreads.c %/hardware_physmem.c
lzma := $(filter-out $(lzma_unwanted),$(wildcard $(lzma_dir)/*/*.c))
lzma_filters := LZMA1 LZMA2 DELTA X86 POWERPC IA64 ARM ARMTHUMB ARM64 SPARC RISCV
lzma_has := STDBOOL_H STDINT_H INTTYPES_H ENCODERS DECODERS LZIP_DECODER \
	CHECK_CRC32 CHECK_CRC64 CHECK_SHA256 MF_HC3 MF_HC4 MF_BT2 MF_BT3 MF_BT4 \
	$(lzma_filters:%=ENCODER_%) $(lzma_filters:%=DECODER_%)

# embed.c stands in for the fcntl locks that WASI lacks. WAL needs shared memory.
sqlite_options := THREADSAFE=0 OMIT_LOAD_EXTENSION OMIT_WAL TEMP_STORE=3 \
	ENABLE_MATH_FUNCTIONS ENABLE_FTS5 ENABLE_RTREE ENABLE_COLUMN_METADATA \
	MAX_VARIABLE_NUMBER=250000 DEFAULT_MEMSTATUS=0 DEFAULT_SYNCHRONOUS=0

.PHONY: all
all: libsqlite3.a libz.a libbz2.a liblzma.a

libz.a: $(zlib:%=$(sources)/zlib/%.o)
libbz2.a: $(bzip2:%=$(sources)/bzip2/%.o)
liblzma.a: $(lzma:.c=.o)
libsqlite3.a: $(sources)/sqlite/sqlite3.o

libbz2.a: OPTIONS := -DBZ_NO_STDIO
liblzma.a: OPTIONS := -DNDEBUG -DSIZEOF_SIZE_T=4 -DTUKLIB_FAST_UNALIGNED_ACCESS $(lzma_has:%=-DHAVE_%) \
	$(addprefix -I,$(wildcard $(lzma_dir)/*/)) -I$(sources)/xz/src/common
libsqlite3.a: OPTIONS := -DNDEBUG $(sqlite_options:%=-DSQLITE_%) -DHAVE_LOCALTIME_R -DHAVE_USLEEP -DHAVE_ISNAN \
	-DSQLITE_DEFAULT_UNIX_VFS='"unix"' -Dfcntl=lone_fcntl

%.a:
	llvm-ar rcs $@ $^

%.o: %.c
	$(CC) $(target_flags) -O2 $(OPTIONS) -c $< -o $@

$(sources)/sqlite/sqlite3.c:
	$(MAKE) -j1 -C $(@D) -f Makefile.linux-gcc TOP=. BCC=native-cc OPTS= sqlite3.c
