// options: {"from": ["clip"], "engine": "prune", "without": ["reaching"]}
// Floats are not searched, so one that matters leaves the verdict open.
double level;
int clipped;

void clip(void) {
  if (level > 1000) clipped = 1; // unknown: float
}
