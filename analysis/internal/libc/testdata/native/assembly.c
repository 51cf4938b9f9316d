#include <stdio.h>

int main(void) {
  static unsigned words[3];
  int numbers[] = {0, 9, 9, 37, 95, 37}, flag, value = 7;
  for (int i = 0; i < 6; i++) {
    unsigned char was;
    asm volatile("bt %2,%1\n\tsbb %0,%0" : "=r"(flag) : "m"(words[0]), "Ir"(numbers[i]) : "memory");
    printf("%d ", flag);
    asm volatile("lock; btsl %2,%0; setc %1" : "+m"(words[0]), "=q"(was) : "Ir"(numbers[i]) : "memory");
    printf("%d ", was);
    asm volatile("lock btc %2,%0" : "+m"(words[0]), "=@ccnc"(was) : "Ir"(i) : "memory");
    asm volatile("lock; btrl $1,%0" : "+m"(words[0])::"memory");
    printf("%d %x %x %x\n", was, words[0], words[1], words[2]);
  }
  asm volatile("lock; xaddl %0,(%1)" : "+r"(value) : "r"(&words[1]) : "memory");
  asm volatile("movl %1,%0" : "=m"(words[2]) : "r"(value));
  asm volatile("movl (%1),%0" : "=r"(flag) : "r"(&words[1]) : "memory");
  asm volatile("movb $3,%0" : "=m"(words[0]));
  printf("%d %d %x %x\n", value, flag, words[0], words[2]);
}
