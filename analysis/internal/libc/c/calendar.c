/* Dates */
#include "library.h"

/* The time zone is UTC. */
struct tm {
  int second, minute, hour, day, month, year, weekday, yearday, daylight;
  long offset;
  const char *zone;
};

enum { DAY = 24 * 60 * 60 };

static const char *const weekdays[] = {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};
static const char *const months[] = {"January", "February", "March",     "April",   "May",      "June",
                                     "July",    "August",   "September", "October", "November", "December"};

static long long floor_divide(long long a, int b) { return a / b - (a % b < 0); }

/* Days from 1970 to the start of a month. Years that start in March have their leap day last. */
static long long days_until(long long year, long long month) {
  long long from_march = year * 12 + month - 2, years = floor_divide(from_march, 12);
  long long leap_days = floor_divide(years, 4) - floor_divide(years, 100) + floor_divide(years, 400);
  return years * 365 + leap_days + (153 * (from_march - years * 12) + 2) / 5 - 719468;
}

struct tm *gmtime_r(const long *time, struct tm *date) {
  long long now = *time, days = floor_divide(now, DAY), seconds = now - days * DAY, year = 1971 + days * 400 / 146097;
  int month = 11;
  while (days_until(year, 0) > days) year--;
  while (days_until(year, month) > days) month--;
  *date = (struct tm){seconds % 60, seconds / 60 % 60, seconds / 3600, days - days_until(year, month) + 1, month, year - 1900,
                      (days % 7 + 11) % 7, days - days_until(year, 0), .zone = "UTC"};
  return date;
}
ALIAS(gmtime_r, localtime_r);

/* Like glibc's, these share a buffer, on which threads can race. */
struct tm *gmtime(const long *time) {
  static struct tm shared_date;
  return gmtime_r(time, &shared_date);
}
ALIAS(gmtime, localtime);

static long seconds_of(const struct tm *date) {
  return (((days_until(date->year + 1900LL, date->month) + date->day - 1) * 24 + date->hour) * 60 + date->minute) * 60 + date->second;
}

long mktime(struct tm *date) {
  long time = seconds_of(date);
  gmtime_r(&time, date);
  return time;
}
ALIAS(mktime, timegm);

void tzset(void) {}

size_t strftime(char *text, size_t size, const char *format, const struct tm *date);

static const char *name_of(int index, const char *const *names, int count) { return in_range(index, 0, count - 1) ? names[index] : "?"; }

static size_t write_field(char *text, size_t size, char verb, const struct tm *d) {
#define FIELD(...) return snprintf(text, size, __VA_ARGS__)
#define FIELDS(format) return strftime(text, size, format, d) ?: size
  switch (verb) {
  case 'a': FIELD("%.3s", name_of(d->weekday, weekdays, 7));
  case 'A': FIELD("%s", name_of(d->weekday, weekdays, 7));
  case 'b': case 'h': FIELD("%.3s", name_of(d->month, months, 12));
  case 'B': FIELD("%s", name_of(d->month, months, 12));
  case 'c': FIELDS("%a %b %e %T %Y");
  case 'C': FIELD("%02d", d->year / 100 + 19);
  case 'd': FIELD("%02d", d->day);
  case 'D': case 'x': FIELDS("%m/%d/%y");
  case 'e': FIELD("%2d", d->day);
  case 'F': FIELDS("%Y-%m-%d");
  case 'H': FIELD("%02d", d->hour);
  case 'I': FIELD("%02d", (d->hour + 11) % 12 + 1);
  case 'j': FIELD("%03d", d->yearday + 1);
  case 'm': FIELD("%02d", d->month + 1);
  case 'M': FIELD("%02d", d->minute);
  case 'n': FIELD("\n");
  case 'p': FIELD(d->hour < 12 ? "AM" : "PM");
  case 'r': FIELDS("%I:%M:%S %p");
  case 'R': FIELDS("%H:%M");
  case 's': FIELD("%ld", seconds_of(d));
  case 'S': FIELD("%02d", d->second);
  case 't': FIELD("\t");
  case 'T': case 'X': FIELDS("%H:%M:%S");
  case 'u': FIELD("%d", (d->weekday + 6) % 7 + 1);
  case 'w': FIELD("%d", d->weekday);
  case 'y': FIELD("%02d", (d->year + 1900) % 100);
  case 'Y': FIELD("%d", d->year + 1900);
  case 'z': FIELD("+0000");
  case 'Z': FIELD("UTC");
  case '%': FIELD("%%");
  }
  __heddle_unsupported("this conversion of `strftime`");
}

size_t strftime(char *text, size_t size, const char *format, const struct tm *date) {
  size_t length = 0;
  for (; *format && length < size; format++) {
    if (*format == '%') length += write_field(text + length, size - length, *++format, date);
    else text[length++] = *format;
  }
  if (length >= size) return 0;
  text[length] = 0;
  return length;
}

char *asctime_r(const struct tm *date, char *text) { return strftime(text, 26, "%c\n", date) ? text : NULL; }

char *asctime(const struct tm *date) {
  static char shared_date_text[26];
  return asctime_r(date, shared_date_text);
}

char *ctime_r(const long *time, char *text) {
  struct tm date;
  return asctime_r(gmtime_r(time, &date), text);
}

char *ctime(const long *time) { return asctime(gmtime(time)); }
