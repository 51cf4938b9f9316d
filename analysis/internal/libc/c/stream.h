/* Streams. An operation is one event, and holds the stream's lock if it has to wait for a pipe. */
#include "file.h"

enum { BUFFER = 4096, PUSHBACK = 8 };
enum buffering { FULLY, BY_LINE, UNBUFFERED };

struct stream {
  unsigned long lock; /* its owner */
  int depth, fd;
  bool readable, writable, writing, at_end, failed;
  enum buffering buffering;
  size_t next, end; /* what is buffered: to be written, or read ahead */
  struct stream *older;
  unsigned char buffer[PUSHBACK + BUFFER];
};

FILE *__heddle_lock_stream(FILE *stream);
void __heddle_unlock_stream(FILE **stream);
/* Locks a stream for the rest of a block. */
#define LOCKED(name, stream) __attribute__((cleanup(__heddle_unlock_stream))) FILE *name = __heddle_lock_stream(stream)

/* The next byte of a locked stream, which stays unread, or EOF. */
int __heddle_peek(FILE *f);
