#include <stdio.h>
#include <time.h>

int main(void) {
  char text[300];
  time_t times[] = {0, -1, 951782399, 951868800, 978307199, 1234567890, -2000000000, 2147483647};
  for (time_t *time = times; time < times + 8; time++) {
    struct tm date = *gmtime(time);
    size_t length = strftime(text, sizeof text, "%A %B %c %C %D %F %I %j%n%r %R %u%t%w %z %%", &date);
    printf("%zu %s %s", length, text, asctime(&date));
    date.tm_mon -= *time > 0 ? 14 : -14, date.tm_mday += 45, date.tm_min -= 1000;
    printf("%ld ", (long)timegm(&date));
    printf("%s%zu\n", asctime_r(&date, text), strftime(text + 100, 10, "%F", &date));
  }
}
