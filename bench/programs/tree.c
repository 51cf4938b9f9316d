// Concrete pointers and the heap: N lookups in a search tree of at most 4,096 keys.
#include <assert.h>
#include <stdlib.h>

struct node {
  unsigned key, visits;
  struct node *left, *right;
};

static void visit(struct node **place, unsigned key) {
  while (*place && (*place)->key != key) place = key < (*place)->key ? &(*place)->left : &(*place)->right;
  if (!*place) {
    *place = calloc(1, sizeof **place);
    (*place)->key = key;
  }
  (*place)->visits++;
}

static unsigned fell(struct node *tree) {
  if (!tree) return 0;
  unsigned visits = tree->visits + fell(tree->left) + fell(tree->right);
  free(tree);
  return visits;
}

int main(void) {
  struct node *root = 0;
  unsigned state = 1;
  for (int i = 0; i < N; i++) {
    state = state * 1664525 + 1013904223;
    visit(&root, state >> 20);
  }
  assert(fell(root) == N);
}
