/* The file system, which lives in the machine's memory. Each call on it is one event. */
#include "library.h"

typedef long long offset;

/* These are the type bits of st_mode. */
enum kind { PIPE = 0010000, DEVICE = 0020000, DIRECTORY = 0040000, REGULAR = 0100000 };
enum device { NOTHING, ZEROS, RANDOM, CONSOLE };

struct node {
  size_t size, capacity;
  char *data;
  enum kind kind;
  enum device device;
  int permissions, links;
  int readers, writers;   /* of a pipe */
  struct entry *entries;  /* of a directory, oldest first */
  struct node *parent;    /* of a directory */
};

struct entry {
  struct entry *next;
  struct node *node;
  char name[];
};

/* What `open` makes, and what descriptors share after `dup`. */
struct open_file {
  struct node *node;
  size_t position;
  int flags, references;
};

enum {
  O_RDONLY, O_WRONLY, O_RDWR, O_ACCMODE,
  O_CREAT = 0100, O_EXCL = 0200, O_TRUNC = 01000, O_APPEND = 02000, O_NONBLOCK = 04000, O_DIRECTORY = 0200000
};
enum { SEEK_SET, SEEK_CUR, SEEK_END };
enum { DESCRIPTORS = 1024, PIPE_CAPACITY = 65536, PIPE_BUF = 4096, NAME_MAX = 255, PATH_MAX = 4096 };

/* These set errno when they return a null pointer or -1. */
struct open_file *__heddle_descriptor(int fd);
struct node *__heddle_lookup(const char *path);
int __heddle_open(struct node *node, int flags);
int __heddle_duplicate(int fd, int target);
int __heddle_resize(struct node *file, offset size);
struct node *__heddle_node(enum kind kind, int permissions);

int open(const char *path, int flags, ...), close(int fd);
ssize_t read(int fd, void *buffer, size_t size), write(int fd, const void *buffer, size_t size);
offset lseek64(int fd, offset distance, int whence);

static inline void *fail_null(int error) {
  errno = error;
  return NULL;
}

static inline bool can_read(const struct open_file *file) { return (file->flags & O_ACCMODE) != O_WRONLY; }
static inline bool can_write(const struct open_file *file) { return (file->flags & O_ACCMODE) != O_RDONLY; }
