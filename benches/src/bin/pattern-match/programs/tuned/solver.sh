# faults: 6
# Jacobi iteration in C with OpenMP, whose sums come out in any order.
[ -f solver.c ] || cat >solver.c <<'END'
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
int main(int argc, char **argv) {
  int fault = atoi(argv[1]), n = 40, step = 0;
  double *u = calloc(n * n, 8), *v = calloc(n * n, 8), start = omp_get_wtime(), change = 1, heat = 0;
  time_t now = time(0);
  printf("Heat solver, started %sgrid %d x %d at %p\n step       change             heat      wall\n", ctime(&now), n, n, u);
  for (; change > 1e-7 && step < (fault == 1 ? 1500 : 9000); step++) {
    change = heat = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : change, heat) num_threads(2) if (step % 500 == 0)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1, k = i * n + 1; j < n - 1; j++, k++) {
        v[k] = (u[k - 1] + u[k + 1] + u[k - n] + u[k + n] + (fault == 2 ? 1.001e-3 : 1e-3)) / (fault == 3 ? 2 : 4);
        change += (v[k] - u[k]) * (v[k] - u[k]), heat += v[k];
      }
    double *w = u; u = v; v = w; change = sqrt(change);
    if (step % 500 == 0) printf("%5d %12.5e %.16f %9.4f\n", step, change, heat, omp_get_wtime() - start);
  }
  if (fault == 4) puts("warning: the boundary is not set");
  printf("%d steps, total heat = %.15e\n", step, fault == 5 ? -heat : fault == 6 ? NAN : heat);
  printf("Elapsed time: %8.3f\n", omp_get_wtime() - start);
}
END
[ -x solver ] || cc -O2 -fopenmp solver.c -o solver -lm || exit 77
OMP_WAIT_POLICY=passive ./solver "$1"
