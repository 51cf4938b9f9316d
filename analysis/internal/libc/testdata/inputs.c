#include <heddle.h>
#include <stdio.h>

int main(void) {
  int key = heddle_int("key"), size = heddle_range("size", 2, 8);
  char text[4] = "???";
  heddle_bytes(text, 3, "text");
  heddle_assume(key != 13);
  printf("%d %d %s\n", key, size, text);
}
