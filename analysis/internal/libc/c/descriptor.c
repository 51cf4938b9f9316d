/* Descriptors and pipes */
#include "file.h"

void __heddle_print(const void *text, size_t size);
char *__heddle_stdin(size_t *size);
bool __heddle_ignores_broken_pipes(void);
int usleep(unsigned microseconds);

static struct open_file *descriptors[DESCRIPTORS];
static struct node standard_input = {.kind = REGULAR}, console = {.kind = DEVICE, .device = CONSOLE};

__attribute__((constructor(0))) static void open_standard_files(void) {
  size_t size;
  standard_input.data = __heddle_stdin(&size);
  standard_input.size = standard_input.capacity = size;
  __heddle_open(&standard_input, O_RDONLY);
  __heddle_open(&console, O_WRONLY);
  __heddle_open(&console, O_WRONLY);
}

struct node *__heddle_node(enum kind kind, int permissions) {
  struct node *node = __heddle_allocate(sizeof *node, kind == PIPE ? "pipe" : "file");
  node->kind = kind;
  node->permissions = permissions & 0755;
  return node;
}

struct open_file *__heddle_descriptor(int fd) {
  return in_range(fd, 0, DESCRIPTORS - 1) && descriptors[fd] ? descriptors[fd] : fail_null(EBADF);
}

static int install(struct open_file *file, int lowest) {
  for (int fd = lowest; fd < DESCRIPTORS; fd++) {
    if (descriptors[fd]) continue;
    descriptors[fd] = file;
    file->references++;
    return fd;
  }
  return fail(EMFILE);
}

int __heddle_open(struct node *node, int flags) {
  struct open_file *file = __heddle_allocate(sizeof *file, "open file");
  file->node = node;
  file->flags = flags & (O_ACCMODE | O_APPEND | O_NONBLOCK);
  return install(file, 0);
}

int close(int fd) {
  ATOMICALLY;
  struct open_file *file = __heddle_descriptor(fd);
  if (!file) return -1;
  descriptors[fd] = NULL;
  if (--file->references > 0 || file->node->kind != PIPE) return 0;
  if (can_read(file)) file->node->readers--;
  else file->node->writers--;
  return 0;
}

int dup(int fd) {
  ATOMICALLY;
  return __heddle_descriptor(fd) ? install(descriptors[fd], 0) : -1;
}

int __heddle_duplicate(int fd, int target) {
  ATOMICALLY;
  if (!__heddle_descriptor(fd) || !in_range(target, 0, DESCRIPTORS - 1)) return fail(EBADF);
  if (fd == target) return fd;
  if (descriptors[target]) close(target);
  return install(descriptors[fd], target);
}

int pipe2(int ends[2], int flags) {
  ATOMICALLY;
  struct node *pipe = __heddle_node(PIPE, 0600);
  pipe->readers = pipe->writers = 1;
  int reading = __heddle_open(pipe, flags | O_RDONLY), writing = __heddle_open(pipe, flags | O_WRONLY);
  if (writing < 0) return close(reading), fail(EMFILE);
  ends[0] = reading, ends[1] = writing;
  return 0;
}

int pipe(int ends[2]) { return pipe2(ends, 0); }

int fcntl(int fd, int command, long argument) {
  enum { DUPFD, GETFD, SETFD, GETFL, SETFL, DUPFD_CLOEXEC = 1030, SETTABLE = O_APPEND | O_NONBLOCK };
  ATOMICALLY;
  struct open_file *file = __heddle_descriptor(fd);
  if (!file) return -1;
  switch (command) {
  case DUPFD: case DUPFD_CLOEXEC: return (int)argument < 0 ? fail(EINVAL) : install(file, argument);
  case GETFD: case SETFD: return 0;
  case GETFL: return file->flags;
  case SETFL: file->flags = (file->flags & ~SETTABLE) | (argument & SETTABLE); return 0;
  }
  __heddle_unsupported("this command of `fcntl`");
}
ALIAS(fcntl, fcntl64);

int __heddle_resize(struct node *file, offset size) {
  if (size < 0) return fail(EINVAL);
  if (size > 1 << 28) __heddle_unsupported("a file of more than 256 MiB");
  if (size > file->capacity) {
    char *data = memcpy(__heddle_allocate(2 * size, "file's data"), file->data, file->size);
    free(file->data);
    file->data = data, file->capacity = 2 * size;
  } else if (size < file->size && file->kind == REGULAR) {
    memset(file->data + size, 0, file->size - size);
  }
  if (size != file->size) file->size = size;
  return 0;
}

static ssize_t read_pipe(struct open_file *file, void *buffer, size_t size) {
  struct node *pipe = file->node;
  if (size == 0) return 0;
  if (file->flags & O_NONBLOCK && pipe->size == 0 && pipe->writers > 0) return fail(EAGAIN);
  AWAIT(pipe->size > 0 || pipe->writers == 0);
  size = least(size, pipe->size);
  memcpy(buffer, pipe->data, size);
  memmove(pipe->data, pipe->data + size, pipe->size -= size);
  return size;
}

static ssize_t write_pipe(struct open_file *file, const char *buffer, size_t size) {
  struct node *pipe = file->node;
  size_t done = 0, smallest = size <= PIPE_BUF ? size : 1; /* a short write is never split */
  while (done < size) {
    if (file->flags & O_NONBLOCK && pipe->size + smallest > PIPE_CAPACITY && pipe->readers > 0) return done ? done : fail(EAGAIN);
    AWAIT(pipe->size + smallest <= PIPE_CAPACITY || pipe->readers == 0);
    if (pipe->readers == 0 && !__heddle_ignores_broken_pipes()) __heddle_unsupported("the SIGPIPE that this write to a pipe with no reader raises");
    if (pipe->readers == 0) return done ? done : fail(EPIPE);
    size_t end = pipe->size, piece = least(size - done, PIPE_CAPACITY - end);
    __heddle_resize(pipe, end + piece);
    memcpy(pipe->data + end, buffer + done, piece);
    done += piece;
  }
  return done;
}

static ssize_t read_at(struct node *node, void *buffer, size_t size, offset at) {
  if (node->kind == DIRECTORY) return fail(EISDIR);
  if (node->kind == DEVICE) {
    if (node->device == ZEROS) memset(buffer, 0, size);
    else if (node->device == RANDOM) heddle_bytes(buffer, size, "/dev/random");
    else return 0;
    return size;
  }
  if (node == &standard_input && node->size == 0) __heddle_assuming("no standard input was given", NULL);
  if (at >= node->size) return 0;
  size = least(size, node->size - at);
  memcpy(buffer, node->data + at, size);
  return size;
}

static ssize_t write_at(struct node *node, const void *buffer, size_t size, offset at) {
  if (node->device == CONSOLE) __heddle_print(buffer, size);
  if (node->kind == DEVICE || size == 0) return size;
  if (at + size > node->size) __heddle_resize(node, at + size);
  memcpy(node->data + at, buffer, size);
  return size;
}

static struct open_file *opened_for(int fd, bool writing) {
  struct open_file *file = __heddle_descriptor(fd);
  return file && (writing ? can_write(file) : can_read(file)) ? file : fail_null(EBADF);
}

ssize_t read(int fd, void *buffer, size_t size) {
  ATOMICALLY;
  struct open_file *file = opened_for(fd, false);
  if (!file) return -1;
  if (file->node->kind == PIPE) return read_pipe(file, buffer, size);
  ssize_t done = read_at(file->node, buffer, size, file->position);
  if (done > 0 && file->node->kind == REGULAR) file->position += done;
  return done;
}
ALIAS(read, __read_chk);

ssize_t write(int fd, const void *buffer, size_t size) {
  ATOMICALLY;
  struct open_file *file = opened_for(fd, true);
  if (!file) return -1;
  if (file->node->kind == PIPE) return write_pipe(file, buffer, size);
  size_t at = file->flags & O_APPEND ? file->node->size : file->position;
  if (file->node->kind == REGULAR) file->position = at + size;
  return write_at(file->node, buffer, size, at);
}

static struct node *seekable(struct open_file *file, offset at) {
  return !file ? NULL : file->node->kind == PIPE ? fail_null(ESPIPE) : at < 0 ? fail_null(EINVAL) : file->node;
}

ssize_t pread64(int fd, void *buffer, size_t size, offset at) {
  ATOMICALLY;
  struct node *node = seekable(opened_for(fd, false), at);
  return node ? read_at(node, buffer, size, at) : -1;
}

ssize_t pwrite64(int fd, const void *buffer, size_t size, offset at) {
  ATOMICALLY;
  struct node *node = seekable(opened_for(fd, true), at);
  return node ? write_at(node, buffer, size, descriptors[fd]->flags & O_APPEND ? node->size : at) : -1;
}

ssize_t pread(int fd, void *buffer, size_t size, long at) { return pread64(fd, buffer, size, at); }
ssize_t pwrite(int fd, const void *buffer, size_t size, long at) { return pwrite64(fd, buffer, size, at); }

struct piece {
  char *base;
  size_t size;
};

static size_t total_size(const struct piece *pieces, int count) {
  size_t total = 0;
  for (int i = 0; i < count; i++) total += pieces[i].size;
  return total;
}

ssize_t writev(int fd, const struct piece *pieces, int count) {
  size_t total = total_size(pieces, count), at = 0;
  char joined[total + 1];
  for (int i = 0; i < count; at += pieces[i++].size) memcpy(joined + at, pieces[i].base, pieces[i].size);
  return write(fd, joined, total);
}

ssize_t readv(int fd, const struct piece *pieces, int count) {
  size_t total = total_size(pieces, count);
  char joined[total + 1];
  ssize_t done = read(fd, joined, total);
  for (ssize_t at = 0; at < done; at += pieces++->size) memcpy(pieces->base, joined + at, least(pieces->size, done - at));
  return done;
}

offset lseek64(int fd, offset distance, int whence) {
  ATOMICALLY;
  struct open_file *file = __heddle_descriptor(fd);
  if (!seekable(file, 0)) return -1;
  offset at = distance + (whence == SEEK_CUR ? file->position : whence == SEEK_END ? file->node->size : 0);
  if (at < 0 || !in_range(whence, SEEK_SET, SEEK_END)) return fail(EINVAL);
  if (at != (size_t)at) __heddle_unsupported("an offset of more than 32 bits");
  if (at != file->position) file->position = at;
  return at;
}

long lseek(int fd, long distance, int whence) { return lseek64(fd, distance, whence); }

int ftruncate64(int fd, offset size) {
  ATOMICALLY;
  struct open_file *file = __heddle_descriptor(fd);
  if (!file) return -1;
  return can_write(file) && file->node->kind == REGULAR ? __heddle_resize(file->node, size) : fail(EINVAL);
}

int ftruncate(int fd, long size) { return ftruncate64(fd, size); }

int fsync(int fd) {
  ATOMICALLY;
  return __heddle_descriptor(fd) ? 0 : -1;
}
ALIAS(fsync, fdatasync);

int posix_fadvise(int fd) { return fsync(fd) == 0 ? 0 : EBADF; }
ALIAS(posix_fadvise, posix_fadvise64);

int isatty(int fd) {
  if (fsync(fd) == 0) errno = ENOTTY;
  return 0;
}

enum { POLLIN = 1, POLLOUT = 4, POLLERR = 8, POLLHUP = 16, POLLNVAL = 32 };

struct poll_request {
  int fd;
  short events, revents;
};

static int readiness(int fd) {
  if (fd >= DESCRIPTORS || !descriptors[fd]) return POLLNVAL;
  struct node *node = descriptors[fd]->node;
  if (node->kind != PIPE) return POLLIN | POLLOUT;
  if (can_read(descriptors[fd])) return (node->size > 0 ? POLLIN : 0) | (node->writers == 0 ? POLLHUP : 0);
  return (node->size + PIPE_BUF <= PIPE_CAPACITY ? POLLOUT : 0) | (node->readers == 0 ? POLLERR : 0);
}

static int ready_events(const struct poll_request *request) {
  return request->fd < 0 ? 0 : readiness(request->fd) & (request->events | POLLERR | POLLHUP | POLLNVAL);
}

static int count_ready(const struct poll_request *requests, size_t count) {
  int ready = 0;
  for (size_t i = 0; i < count; i++) ready += ready_events(&requests[i]) != 0;
  return ready;
}

static int poll_once(struct poll_request *requests, size_t count, bool blocks) {
  ATOMICALLY;
  if (blocks) AWAIT(count_ready(requests, count) > 0);
  for (size_t i = 0; i < count; i++) requests[i].revents = ready_events(&requests[i]);
  return count_ready(requests, count);
}

/* Like any timed wait, this may time out whenever it would block. */
int poll(struct poll_request *requests, size_t count, int milliseconds) {
  int ready = poll_once(requests, count, milliseconds < 0);
  if (ready == 0 && milliseconds > 0) usleep(least(milliseconds, 1000000) * 1000);
  return ready;
}

static bool has_bit(const unsigned char *set, int fd) { return set && set[fd / 8] >> fd % 8 & 1; }

static bool keep_bit(unsigned char *set, int fd, bool keeps) {
  if (!has_bit(set, fd)) return false;
  if (!keeps) set[fd / 8] &= ~(1 << fd % 8);
  return keeps;
}

int select(int count, unsigned char *reading, unsigned char *writing, unsigned char *exceptional, long timeout[2]) {
  if (!in_range(count, 0, DESCRIPTORS)) return fail(EINVAL);
  struct poll_request requests[count + 1];
  for (int fd = 0; fd < count; fd++) {
    int events = has_bit(reading, fd) * POLLIN | has_bit(writing, fd) * POLLOUT;
    requests[fd] = (struct poll_request){events ? fd : -1, events};
  }
  if (poll(requests, count, timeout ? least(timeout[0], 1000) * 1000 + (timeout[1] + 999) / 1000 : -1) == 0) timeout[0] = timeout[1] = 0;
  int ready = 0;
  for (int fd = 0; fd < count; fd++) {
    int events = requests[fd].revents;
    if (events & POLLNVAL) return fail(EBADF);
    ready += keep_bit(reading, fd, events & (POLLIN | POLLHUP)) + keep_bit(writing, fd, events & (POLLOUT | POLLERR));
    keep_bit(exceptional, fd, false);
  }
  return ready;
}
