#include <assert.h>
#include <string.h>

int memcpy_s(void *, size_t, const void *, size_t), memset_s(void *, size_t, int, size_t);

int main(void) {
  char text[] = "abcd";
  assert(memcpy_s(text, 2, text + 2, 2) == 0 && strcmp(text, "cdcd") == 0);
  assert(memset_s(text, 1, 'x', 2) != 0 && strcmp(text, "xdcd") == 0);
  assert(memcpy_s(text, 2, text + 1, 2) != 0 && memcmp(text, "\0\0cd", 4) == 0);
  assert(memcpy_s(text, 3, "long", 4) != 0 && memcmp(text, "\0\0\0d", 4) == 0);
  assert(memcpy_s(NULL, 1, text, 1) != 0);
}
