/* Streams */
#include "stream.h"

unsigned long pthread_self(void);
int vsnprintf(char *, size_t, const char *, va_list);

static FILE stdin_stream = {.fd = 0, .readable = true};
static FILE stdout_stream = {.fd = 1, .writable = true, .buffering = UNBUFFERED};
static FILE stderr_stream = {.fd = 2, .writable = true, .buffering = UNBUFFERED, .older = &stdout_stream};
static FILE *newest_stream = &stderr_stream;

static FILE *resolve(FILE *stream) {
  return stream == STDIN ? &stdin_stream : stream == STDOUT ? &stdout_stream : stream == STDERR ? &stderr_stream : stream;
}

static bool can_lock(FILE *f) { return !f->lock || f->lock == pthread_self(); }

static void take_lock(FILE *f) {
  AWAIT(can_lock(f));
  f->lock = pthread_self();
  f->depth++;
}

static void drop_lock(FILE *f) {
  if (f->depth > 0 && --f->depth == 0) f->lock = 0;
}

FILE *__heddle_lock_stream(FILE *stream) {
  FILE *f = resolve(stream);
  __heddle_enter();
  take_lock(f);
  return f;
}

void __heddle_unlock_stream(FILE **f) {
  drop_lock(*f);
  __heddle_leave();
}

void flockfile(FILE *stream) {
  ATOMICALLY;
  take_lock(resolve(stream));
}

int ftrylockfile(FILE *stream) {
  ATOMICALLY;
  if (!can_lock(resolve(stream))) return EBUSY;
  take_lock(resolve(stream));
  return 0;
}

void funlockfile(FILE *stream) {
  ATOMICALLY;
  drop_lock(resolve(stream));
}

static int mark_failed(FILE *f) {
  f->failed = true;
  return EOF;
}

static int write_through(FILE *f, const void *bytes, size_t size) {
  return size == 0 || write(f->fd, bytes, size) == size ? 0 : mark_failed(f);
}

/* Makes the descriptor agree with the stream. What was read ahead of a pipe stays buffered. */
static int settle(FILE *f) {
  size_t pending = f->end - f->next;
  int saved = errno, result = 0;
  if (pending == 0) return 0;
  if (f->writing) {
    result = write_through(f, f->buffer + f->next, pending);
  } else if (lseek64(f->fd, -(offset)pending, SEEK_CUR) < 0) {
    errno = saved;
    return 0;
  }
  f->next = f->end = PUSHBACK;
  return result;
}

static int turn(FILE *f, bool writing) {
  if (!(writing ? f->writable : f->readable)) return fail(EBADF), mark_failed(f);
  if (f->writing != writing && settle(f) < 0) return EOF;
  if (f->writing != writing || f->next == f->end) f->next = f->end = PUSHBACK;
  f->writing = writing;
  return 0;
}

static int put(FILE *f, const char *bytes, size_t size) {
  if (turn(f, true) < 0) return EOF;
  if (f->buffering == UNBUFFERED || f->end + size > sizeof f->buffer) return settle(f) < 0 ? EOF : write_through(f, bytes, size);
  memcpy(f->buffer + f->end, bytes, size);
  f->end += size;
  for (size_t i = 0; f->buffering == BY_LINE && i < size; i++)
    if (bytes[i] == '\n') return settle(f);
  return 0;
}

int __heddle_peek(FILE *f) {
  if (f->writing || f->next == f->end) {
    if (turn(f, false) < 0 || f->at_end) return EOF;
    ssize_t size = read(f->fd, f->buffer + PUSHBACK, f->buffering == UNBUFFERED ? 1 : BUFFER);
    if (size < 0) return mark_failed(f);
    if (size == 0) return f->at_end = true, EOF;
    f->end += size;
  }
  return f->buffer[f->next];
}

static int get(FILE *f) {
  int c = __heddle_peek(f);
  if (c != EOF) f->next++;
  return c;
}

/* Takes over from the models of printf and its kin, and frees their text. */
int __heddle_emit(FILE *stream, char *text, size_t size, int result) {
  LOCKED(f, stream);
  if (put(f, text, size) < 0) result = EOF;
  free(text);
  return result;
}

static int flush(FILE *stream) {
  LOCKED(f, stream);
  return settle(f);
}

int __heddle_flush(FILE *stream) {
  if (stream) return flush(stream);
  ATOMICALLY;
  int result = 0;
  for (FILE *f = newest_stream; f; f = f->older)
    if (f->writing) result |= flush(f);
  return result;
}

int __heddle_set_buffering(FILE *stream, enum buffering buffering) {
  if (buffering > UNBUFFERED) return EOF;
  LOCKED(f, stream);
  f->buffering = buffering;
  return settle(f);
}

static int open_flags(const char *mode) {
  int flags = *mode == 'r' ? O_RDONLY : O_WRONLY | O_CREAT | (*mode == 'w' ? O_TRUNC : O_APPEND);
  if (*mode != 'r' && *mode != 'w' && *mode != 'a') return fail(EINVAL);
  while (*++mode) {
    if (*mode == '+') flags = (flags & ~O_ACCMODE) | O_RDWR;
    if (*mode == 'x') flags |= O_EXCL;
  }
  return flags;
}

static void attach(FILE *f, int fd, int flags) {
  f->fd = fd;
  f->readable = (flags & O_ACCMODE) != O_WRONLY;
  f->writable = (flags & O_ACCMODE) != O_RDONLY;
  f->writing = f->at_end = f->failed = false;
  f->next = f->end = PUSHBACK;
  if (flags & O_APPEND && !f->readable && __heddle_descriptor(fd)->node->kind == REGULAR) lseek64(fd, 0, SEEK_END);
}

FILE *fdopen(int fd, const char *mode) {
  ATOMICALLY;
  int flags = open_flags(mode);
  struct open_file *file = flags < 0 ? NULL : __heddle_descriptor(fd);
  if (!file) return NULL;
  if ((file->flags & O_ACCMODE) != O_RDWR && (file->flags & O_ACCMODE) != (flags & O_ACCMODE)) return fail_null(EINVAL);
  file->flags |= flags & O_APPEND;
  FILE *f = __heddle_allocate(sizeof *f, "stream");
  attach(f, fd, flags);
  f->older = newest_stream;
  return newest_stream = f;
}

FILE *fopen(const char *path, const char *mode) {
  ATOMICALLY;
  int flags = open_flags(mode), fd = flags < 0 ? -1 : open(path, flags, 0666);
  return fd < 0 ? NULL : fdopen(fd, mode);
}
ALIAS(fopen, fopen64);

FILE *tmpfile(void) {
  ATOMICALLY;
  int fd = __heddle_open(__heddle_node(REGULAR, 0600), O_RDWR);
  return fd < 0 ? NULL : fdopen(fd, "w+");
}
ALIAS(tmpfile, tmpfile64);

/* This is among the streams because a program that has it prints through them. */
int dup2(int fd, int target) { return __heddle_duplicate(fd, target); }

FILE *freopen(const char *path, const char *mode, FILE *stream) {
  if (!path) __heddle_unsupported("`freopen` without a path");
  LOCKED(f, stream);
  settle(f);
  int flags = open_flags(mode), fd = flags < 0 ? -1 : open(path, flags, 0666);
  if (fd < 0) return NULL;
  if (fd != f->fd) __heddle_duplicate(fd, f->fd), close(fd);
  attach(f, f->fd, flags);
  return stream;
}
ALIAS(freopen, freopen64);

int fclose(FILE *stream) {
  ATOMICALLY;
  FILE *f = resolve(stream);
  int result = flush(f);
  if (close(f->fd) < 0) result = EOF;
  if (f != stream) return result;
  FILE **link = &newest_stream;
  while (*link != f) link = &(*link)->older;
  *link = f->older;
  free(f);
  return result;
}

size_t fwrite(const void *items, size_t size, size_t count, FILE *stream) {
  if (size * count == 0) return 0;
  LOCKED(f, stream);
  return put(f, items, size * count) < 0 ? 0 : count;
}
ALIAS(fwrite, fwrite_unlocked);

size_t fread(void *items, size_t size, size_t count, FILE *stream) {
  if (size * count == 0) return 0;
  LOCKED(f, stream);
  size_t done = 0;
  while (done < size * count && __heddle_peek(f) != EOF) {
    size_t piece = least(size * count - done, f->end - f->next);
    memcpy((char *)items + done, f->buffer + f->next, piece);
    done += piece, f->next += piece;
  }
  return done / size;
}
ALIAS(fread, fread_unlocked);

size_t __fread_chk(void *items, size_t room, size_t size, size_t count, FILE *stream) { return fread(items, size, count, stream); }

int fgetc(FILE *stream) {
  LOCKED(f, stream);
  return get(f);
}
ALIAS(fgetc, getc);
ALIAS(fgetc, _IO_getc);
ALIAS(fgetc, fgetc_unlocked);
ALIAS(fgetc, getc_unlocked);

int getchar(void) { return fgetc(STDIN); }
ALIAS(getchar, getchar_unlocked);

int ungetc(int c, FILE *stream) {
  LOCKED(f, stream);
  if (c == EOF || turn(f, false) < 0 || f->next == 0) return EOF;
  f->at_end = false;
  return f->buffer[--f->next] = c;
}

char *fgets(char *line, int size, FILE *stream) {
  LOCKED(f, stream);
  int length = 0;
  for (int c = 0; length + 1 < size && c != '\n' && (c = get(f)) != EOF;) line[length++] = c;
  if (length == 0 && size != 1) return NULL;
  line[length] = 0;
  return line;
}
ALIAS(fgets, fgets_unlocked);

char *__fgets_chk(char *line, size_t room, int size, FILE *stream) { return fgets(line, size, stream); }

ssize_t getdelim(char **line, size_t *capacity, int delimiter, FILE *stream) {
  LOCKED(f, stream);
  size_t length = 0;
  for (bool complete = false; !complete;) {
    if (!*line || length + 2 > *capacity) {
      char *larger = realloc(*line, 2 * length + 120);
      if (!larger) return -1;
      *line = larger, *capacity = 2 * length + 120;
    }
    int c = get(f);
    if (c == EOF) break;
    (*line)[length++] = c;
    complete = c == delimiter;
  }
  (*line)[length] = 0;
  return length ? length : -1;
}
ALIAS(getdelim, __getdelim);

ssize_t getline(char **line, size_t *capacity, FILE *stream) { return getdelim(line, capacity, '\n', stream); }

int fseeko64(FILE *stream, offset distance, int whence) {
  LOCKED(f, stream);
  if (settle(f) < 0 || lseek64(f->fd, distance, whence) < 0) return -1;
  f->at_end = false;
  return 0;
}

offset ftello64(FILE *stream) {
  LOCKED(f, stream);
  offset at = lseek64(f->fd, 0, SEEK_CUR), pending = f->end - f->next;
  return at < 0 ? -1 : f->writing ? at + pending : at - pending;
}

int fseek(FILE *stream, long distance, int whence) { return fseeko64(stream, distance, whence); }
ALIAS(fseek, fseeko);
long ftell(FILE *stream) { return ftello64(stream); }
ALIAS(ftell, ftello);

int fgetpos(FILE *stream, long *position) { return (*position = ftell(stream)) < 0 ? -1 : 0; }
ALIAS(fgetpos, fgetpos64);
int fsetpos(FILE *stream, const long *position) { return fseek(stream, *position, SEEK_SET); }
ALIAS(fsetpos, fsetpos64);

void clearerr(FILE *stream) {
  LOCKED(f, stream);
  f->at_end = f->failed = false;
}
ALIAS(clearerr, clearerr_unlocked);

void rewind(FILE *stream) {
  LOCKED(f, stream);
  fseek(f, 0, SEEK_SET);
  clearerr(f);
}

int feof(FILE *stream) {
  LOCKED(f, stream);
  return f->at_end;
}
ALIAS(feof, feof_unlocked);

int ferror(FILE *stream) {
  LOCKED(f, stream);
  return f->failed;
}
ALIAS(ferror, ferror_unlocked);

int fileno(FILE *stream) {
  ATOMICALLY;
  return resolve(stream)->fd;
}
ALIAS(fileno, fileno_unlocked);

int vdprintf(int fd, const char *format, va_list args) {
  va_list again;
  va_copy(again, args);
  char text[vsnprintf(NULL, 0, format, args) + 1];
  vsnprintf(text, sizeof text, format, again);
  return write(fd, text, sizeof text - 1);
}

int dprintf(int fd, const char *format, ...) {
  va_list args;
  va_start(args, format);
  return vdprintf(fd, format, args);
}
