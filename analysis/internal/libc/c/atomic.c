/* Atomic objects that no instruction can hold */
#include "library.h"

/* The compiler calls these, and lets nothing be defined under their names. */
#define NAMED_AS(name, result, ...) \
  result defined##name(__VA_ARGS__) __asm__(#name); \
  result defined##name(__VA_ARGS__)

void __VERIFIER_atomic_begin(void), __VERIFIER_atomic_end(void);
int memcmp(const void *, const void *, size_t);

NAMED_AS(__atomic_load, void, size_t size, void *object, void *result, int order) {
  char seen[size];
  __VERIFIER_atomic_begin();
  memcpy(seen, object, size);
  __VERIFIER_atomic_end();
  memcpy(result, seen, size);
}

NAMED_AS(__atomic_store, void, size_t size, void *object, void *value, int order) {
  char next[size];
  memcpy(next, value, size);
  __VERIFIER_atomic_begin();
  memcpy(object, next, size);
  __VERIFIER_atomic_end();
}

/* Replaces an object, unless it differs from an expected value that is given. */
static bool replace(size_t size, void *object, const void *expected, const void *value, void *old) {
  char next[size], seen[size];
  memcpy(next, value, size);
  __VERIFIER_atomic_begin();
  memcpy(seen, object, size);
  bool replaces = !expected || memcmp(seen, expected, size) == 0;
  if (replaces) memcpy(object, next, size);
  __VERIFIER_atomic_end();
  if (!expected || !replaces) memcpy(old, seen, size);
  return replaces;
}

NAMED_AS(__atomic_exchange, void, size_t size, void *object, void *value, void *result, int order) {
  replace(size, object, NULL, value, result);
}

NAMED_AS(__atomic_compare_exchange, bool, size_t size, void *object, void *expected, void *value, int success, int failure) {
  char wanted[size];
  return replace(size, object, memcpy(wanted, expected, size), value, expected);
}

NAMED_AS(__atomic_is_lock_free, bool, size_t size, void *object) {
  return size <= 8 && (size & (size - 1)) == 0 && ((size_t)object & (size - 1)) == 0;
}
