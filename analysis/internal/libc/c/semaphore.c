/* Named semaphores */
#include "library.h"

enum { O_CREAT = 0100, O_EXCL = 0200, LONGEST_NAME = 251 };

struct named {
  long semaphore[4];
  struct named *next;
  char name[LONGEST_NAME + 1];
};

int sem_init(void *semaphore, int shared, unsigned value);

static struct named *named_semaphores;

static const char *without_slashes(const char *name) {
  while (*name == '/') name++;
  return name;
}

static struct named **find_named(const char *name) {
  struct named **link = &named_semaphores;
  while (*link && strcmp((*link)->name, without_slashes(name)) != 0) link = &(*link)->next;
  return link;
}

static void *no_semaphore(int error) {
  errno = error;
  return NULL;
}

void *sem_open(const char *name, int flags, ...) {
  ATOMICALLY;
  size_t length = strlen(without_slashes(name));
  if (length == 0 || length > LONGEST_NAME) return no_semaphore(length ? ENAMETOOLONG : EINVAL);
  struct named **link = find_named(name);
  if (*link) return (flags & O_CREAT) && (flags & O_EXCL) ? no_semaphore(EEXIST) : *link;
  if (!(flags & O_CREAT)) return no_semaphore(ENOENT);
  va_list rest;
  va_start(rest, flags);
  va_arg(rest, unsigned); /* the mode */
  unsigned value = va_arg(rest, unsigned);
  va_end(rest);
  struct named *made = __heddle_allocate(sizeof *made, "named semaphore");
  if (sem_init(made->semaphore, 1, value) < 0) return NULL;
  strcpy(made->name, without_slashes(name));
  return *link = made;
}

int sem_close(void *semaphore) { return semaphore ? 0 : fail(EINVAL); }

int sem_unlink(const char *name) {
  ATOMICALLY;
  struct named **link = find_named(name);
  if (!*link) return fail(ENOENT);
  *link = (*link)->next;
  return 0;
}
