/* Characters */
#include "library.h"

/* These tables, from -128 to 255, serve programs that were preprocessed with glibc's macros. */
#define IN(c, low, high) ((c) >= (low) && (c) <= (high))
#define LETTER(c) (IN(c, 'A', 'Z') || IN(c, 'a', 'z'))
#define DIGIT(c) IN(c, '0', '9')
#define CLASSES(c) \
  (IN(c, 'A', 'Z') << 8 | IN(c, 'a', 'z') << 9 | LETTER(c) << 10 | DIGIT(c) << 11 | \
   (DIGIT(c) || IN(c, 'A', 'F') || IN(c, 'a', 'f')) << 12 | ((c) == ' ' || IN(c, '\t', '\r')) << 13 | \
   IN(c, ' ', '~') << 14 | IN(c, '!', '~') << 15 | ((c) == ' ' || (c) == '\t') | (IN(c, 0, 31) || (c) == 127) << 1 | \
   (IN(c, '!', '~') && !LETTER(c) && !DIGIT(c)) << 2 | (LETTER(c) || DIGIT(c)) << 3)
#define SAME(c) ((c) < EOF ? (c) + 256 : (c))
#define LOWER(c) (IN(c, 'A', 'Z') ? (c) + 32 : SAME(c))
#define UPPER(c) (IN(c, 'a', 'z') ? (c) - 32 : SAME(c))

#define FOUR(f, c) f(c), f(c + 1), f(c + 2), f(c + 3)
#define SIXTEEN(f, c) FOUR(f, c), FOUR(f, c + 4), FOUR(f, c + 8), FOUR(f, c + 12)
#define SIXTY_FOUR(f, c) SIXTEEN(f, c), SIXTEEN(f, c + 16), SIXTEEN(f, c + 32), SIXTEEN(f, c + 48)
#define HALF(f, c) SIXTY_FOUR(f, c), SIXTY_FOUR(f, c + 64)

static const unsigned short classes[384] = {[128] = HALF(CLASSES, 0)}, *const class_table = classes + 128;
static const int lower[] = {HALF(SAME, -128), HALF(LOWER, 0), HALF(SAME, 128)}, *const lower_table = lower + 128;
static const int upper[] = {HALF(SAME, -128), HALF(UPPER, 0), HALF(SAME, 128)}, *const upper_table = upper + 128;

const void *__ctype_b_loc(void) { return &class_table; }
const void *__ctype_tolower_loc(void) { return &lower_table; }
const void *__ctype_toupper_loc(void) { return &upper_table; }
