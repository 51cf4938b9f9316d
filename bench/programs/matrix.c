// Concrete floating point: two threads each multiply N by N matrices of their own.
#include <assert.h>
#include <pthread.h>

static void *multiply(void *unused) {
  double a[N][N], b[N][N], product[N][N];
  for (int row = 0; row < N; row++)
    for (int column = 0; column < N; column++) {
      a[row][column] = row + column;
      b[row][column] = row == column ? 0.5 : 0;
    }
  for (int row = 0; row < N; row++)
    for (int column = 0; column < N; column++) {
      product[row][column] = 0;
      for (int k = 0; k < N; k++) product[row][column] += a[row][k] * b[k][column];
    }
  assert(product[N - 1][N - 1] == N - 1);
  return unused;
}

int main(void) {
  pthread_t first, second;
  pthread_create(&first, 0, multiply, 0);
  pthread_create(&second, 0, multiply, 0);
  pthread_join(first, 0);
  pthread_join(second, 0);
}
