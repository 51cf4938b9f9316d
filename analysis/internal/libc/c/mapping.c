/* Memory */
#include "file.h"

enum { PAGE = 4096, PROT_NONE = 0, PROT_WRITE = 2, MAP_SHARED = 1, MAP_FIXED = 16, MAP_ANONYMOUS = 32, MADV_DONTNEED = 4 };

/* Zeroed whole pages, or a null pointer; and what frees them, if it is given all of them. */
void *__heddle_map(size_t size), __heddle_unmap(void *pages, size_t size);
ssize_t pread64(int fd, void *buffer, size_t size, offset at);

static int check_mappable(int fd) {
  ATOMICALLY;
  struct open_file *file = __heddle_descriptor(fd);
  return !file ? -1 : can_read(file) && file->node->kind != PIPE ? 0 : fail(EACCES);
}

int mprotect(void *pages, size_t size, int protection) {
  if (!(protection & PROT_WRITE)) __heddle_assuming("no access breaks the protection of a mapping", NULL);
  return 0;
}

void *mmap64(void *wanted, size_t size, int protection, int flags, int fd, offset at) {
  void *const failed = (void *)-1;
  bool of_file = !(flags & MAP_ANONYMOUS);
  if (flags & MAP_FIXED) __heddle_unsupported("a mapping at a fixed address");
  if (size == 0 || at % PAGE != 0) return fail(EINVAL), failed;
  if (of_file && check_mappable(fd) < 0) return failed;
  if (of_file && flags & MAP_SHARED && protection & PROT_WRITE) __heddle_unsupported("writing to a file through a mapping");
  if (of_file && flags & MAP_SHARED) __heddle_assuming("a file does not change while it is mapped", NULL);
  void *pages = __heddle_map(size);
  if (!pages) return failed;
  if (of_file) pread64(fd, pages, size, at);
  mprotect(pages, size, protection);
  return pages;
}

void *mmap(void *wanted, size_t size, int protection, int flags, int fd, long at) {
  return mmap64(wanted, size, protection, flags, fd, at);
}

int munmap(void *pages, size_t size) {
  if (size == 0 || (size_t)pages % PAGE != 0) return fail(EINVAL);
  __heddle_unmap(pages, size);
  return 0;
}

int madvise(void *pages, size_t size, int advice) {
  if (advice == MADV_DONTNEED) __heddle_unsupported("MADV_DONTNEED");
  return 0;
}

int mlock(const void *pages, size_t size) { return 0; }
ALIAS(mlock, munlock);
ALIAS(mlock, mlockall);
ALIAS(mlock, munlockall);
ALIAS(mlock, msync);
ALIAS(mlock, posix_madvise);
