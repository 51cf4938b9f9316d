#include <assert.h>
#include <limits.h>
#include <stdint.h>

main(argc, argv) int argc; char *argv; {
  assert(argc == 1 && PATH_MAX < INT32_MAX);
}
