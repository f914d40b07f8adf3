# faults: 4
# Producers and consumers on pthreads, with retries.
[ -x pipeline ] || cc -pthread -x c - -o pipeline <<'END' || exit 77
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
int fault, next, sum;
void *consume(void *id) {
  printf("consumer %ld ready, stack at %p\n", (long)id, (void *)&id);
  for (int item; (item = __sync_fetch_and_add(&next, 1)) < 10 - (fault == 1);) {
    usleep(rand() % 900);
    if (rand() % 6 == 0) printf("consumer %ld: queue busy, backing off %d us\n", (long)id, rand() % 500);
    printf("consumer %ld stored item %d, weight %.3f\n", (long)id, item, item / (fault == 2 && item == 4 ? 2.0 : 3.0));
    __sync_fetch_and_add(&sum, item);
  }
  if (fault != 3 || id) printf("consumer %ld exits\n", (long)id);
  return 0;
}
int main(int argc, char **argv) {
  pthread_t threads[3];
  fault = atoi(argv[1]), srand(getpid());
  puts("starting 3 consumers");
  for (long id = 0; id < 3; id++) pthread_create(threads + id, 0, consume, (void *)id);
  for (int id = 0; id < 3; id++) pthread_join(threads[id], 0);
  printf("sum %d\n", sum + (fault == 4));
}
END
./pipeline "$1"
