#include <assert.h>

main(argc, argv) int argc; char *argv; {
  assert(argc == 1 && __func__[2] == 'i');
  assert(sqrt(argc * 6.25) == 2.5); /* undeclared, but the compiler knows its type */
}
