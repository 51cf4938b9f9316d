/* The scanf family's parser. A file that includes it first defines `source`; `source_byte`,
 * which returns the byte that comes after `used` others, or EOF; and `source_advance`, which uses it. */

struct scanner {
  size_t used, limit; /* a field ends at the limit */
  int ahead;
  bool has_ahead;
};

static int peek(source from, struct scanner *s) {
  if (s->used == s->limit) return EOF;
  if (!s->has_ahead) s->ahead = source_byte(from, s->used);
  s->has_ahead = true;
  return s->ahead;
}

static int take(source from, struct scanner *s) {
  source_advance(from);
  s->used++;
  s->has_ahead = false;
  return s->ahead;
}

static void skip_space(source from, struct scanner *s) {
  while (is_space(peek(from, s))) take(from, s);
}

enum { LONGEST_NUMERAL = 400 };

struct numeral {
  int length;
  char text[LONGEST_NUMERAL + 1];
};

static bool keep_if(bool wanted, source from, struct scanner *s, struct numeral *n) {
  if (!wanted) return false;
  if (n->length == LONGEST_NUMERAL) __heddle_unsupported("scanning so long a number");
  n->text[n->length++] = take(from, s);
  n->text[n->length] = 0;
  return true;
}

static bool keep_letter(source from, struct scanner *s, struct numeral *n, int letter) {
  return keep_if(to_lower(peek(from, s)) == letter, from, s, n);
}

static void keep_sign(source from, struct scanner *s, struct numeral *n) {
  int c = peek(from, s);
  keep_if((c == '-') | (c == '+'), from, s, n);
}

static bool keep_digits(source from, struct scanner *s, struct numeral *n, int base) {
  for (bool any = false;; any = true) {
    int c = peek(from, s);
    bool digit = in_range(c, '0', base == 8 ? '7' : '9') | ((base == 16) & in_range(c | 0x20, 'a', 'f'));
    if (!keep_if(digit, from, s, n)) return any;
  }
}

static bool scan_integer(source from, struct scanner *s, struct numeral *n, int base) {
  keep_sign(from, s, n);
  bool zero = (base == 0 || base == 16) && keep_letter(from, s, n, '0');
  if (zero && keep_letter(from, s, n, 'x')) base = 16;
  if (base == 0) base = zero ? 8 : 10;
  return keep_digits(from, s, n, base) || zero;
}

static bool keep_word(source from, struct scanner *s, struct numeral *n, const char *word) {
  while (*word && keep_letter(from, s, n, *word)) word++;
  return !*word;
}

static bool scan_float(source from, struct scanner *s, struct numeral *n) {
  keep_sign(from, s, n);
  if (keep_letter(from, s, n, 'n')) return keep_word(from, s, n, "an");
  if (keep_letter(from, s, n, 'i'))
    return keep_word(from, s, n, "nf") && (!keep_letter(from, s, n, 'i') || keep_word(from, s, n, "nity"));
  bool any = keep_letter(from, s, n, '0');
  int base = any && keep_letter(from, s, n, 'x') ? 16 : 10;
  any |= keep_digits(from, s, n, base);
  if (keep_letter(from, s, n, '.')) any |= keep_digits(from, s, n, base);
  if (any && keep_letter(from, s, n, base == 16 ? 'p' : 'e')) {
    keep_sign(from, s, n);
    keep_digits(from, s, n, 10);
  }
  return any;
}

static void store_integer(void *target, int size, long long value) {
  if (size == 1) *(char *)target = value;
  else if (size == 2) *(short *)target = value;
  else if (size == 4) *(int *)target = value;
  else *(long long *)target = value;
}

/* The closing bracket of a set, which starts after its opening one. */
static const char *set_end(const char *set) {
  if (*set == '^') set++;
  if (*set == ']') set++;
  while (*set && *set != ']') set++;
  return set;
}

static bool in_set(const char *set, const char *end, int c) {
  bool negated = *set == '^', found = false;
  for (const unsigned char *p = (const unsigned char *)set + negated; p < (const unsigned char *)end; p++) {
    bool is_range = p + 2 < (const unsigned char *)end && p[1] == '-' && p[0] <= p[2];
    found |= in_range(c, p[0], is_range ? p[2] : p[0]);
    if (is_range) p += 2;
  }
  return found != negated;
}

/* Reads a %c, %s or %[ field into a buffer or, for %m, into a block that it allocates. */
static bool scan_text(source from, struct scanner *s, const char *verb, const char *end, void *target, bool allocates) {
  char *out = allocates ? NULL : target;
  size_t length = 0;
  for (int c; (c = peek(from, s)) != EOF; take(from, s), length++) {
    if (*verb == 's' ? is_space(c) : *verb == '[' && !in_set(verb + 1, end, c)) break;
    if (target && allocates) {
      char *larger = realloc(out, length + 2);
      if (!larger) return free(out), false;
      out = larger;
    }
    if (target) out[length] = c;
  }
  if (target && length > 0 && *verb != 'c') out[length] = 0;
  if (target && length > 0 && allocates) *(char **)target = out;
  return length > 0;
}

enum { LONG_DOUBLE = 16 };

static bool scan_number(source from, struct scanner *s, int verb, int size, bool is_long, void *target) {
  struct numeral n;
  n.length = 0;
  if (verb == 'a' || in_range(verb, 'e', 'g')) {
    if (!scan_float(from, s, &n)) return false;
    if (!target) return true;
    if (size == LONG_DOUBLE) *(long double *)target = strtold(n.text, NULL);
    else if (is_long) *(double *)target = strtod(n.text, NULL);
    else *(float *)target = strtof(n.text, NULL);
    return true;
  }
  int base = verb == 'i' ? 0 : verb == 'o' ? 8 : verb == 'x' || verb == 'p' ? 16 : 10;
  if ((base == 10 && verb != 'd' && verb != 'u') || !scan_integer(from, s, &n, base)) return false;
  if (verb == 'p') size = sizeof(void *);
  if (target) store_integer(target, size, verb == 'd' || verb == 'i' ? strtoll(n.text, NULL, base) : strtoull(n.text, NULL, base));
  return true;
}

static int scan(source from, struct scanner *s, const char *format, va_list args) {
  int assigned = 0;
  for (; *format; format++) {
    s->limit = -1;
    if (is_space(*format)) {
      skip_space(from, s);
      continue;
    }
    if (*format != '%' || format[1] == '%') {
      if (*format == '%') format++, skip_space(from, s);
      if (peek(from, s) == EOF) return assigned ? assigned : EOF;
      if (s->ahead != (unsigned char)*format) break;
      take(from, s);
      continue;
    }
    bool discards = *++format == '*', allocates = false, is_long = false;
    size_t width = 0;
    int size = sizeof(int);
    for (format += discards; in_range(*format, '0', '9'); format++) width = width * 10 + *format - '0';
    for (;; format++) {
      if (*format == '$') __heddle_unsupported("a numbered argument in a scanf format");
      else if (*format == 'm') allocates = true;
      else if (*format == 'h') size /= 2;
      else if (*format == 'l' || *format == 'z' || *format == 't') size = is_long ? 8 : sizeof(long), is_long = true;
      else if (*format == 'j' || *format == 'q') size = 8;
      else if (*format == 'L') size = LONG_DOUBLE;
      else break;
    }
    const char *verb = format;
    if (*verb == '[') format = set_end(verb + 1);
    if (!*format) break;
    void *target = discards ? NULL : va_arg(args, void *);
    if (!discards && !target) *(volatile char *)target = 0; /* faults, as it would natively */
    if (*verb == 'n') {
      if (target) store_integer(target, size, s->used);
      continue;
    }
    if (*verb != 'c' && *verb != '[') skip_space(from, s);
    if (peek(from, s) == EOF) return assigned ? assigned : EOF;
    if (width || *verb == 'c') s->limit = s->used + (width ? width : 1);
    bool is_text = *verb == 'c' || *verb == 's' || *verb == '[';
    if (is_text && is_long) __heddle_unsupported("scanning wide characters");
    if (is_text ? !scan_text(from, s, verb, format, target, allocates) : !scan_number(from, s, to_lower(*verb), size, is_long, target)) break;
    assigned += !discards;
  }
  return assigned;
}
