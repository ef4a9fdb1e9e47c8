/* How many threads the machine lets this process run at once. */
#ifndef CERIA_CPU_COUNT_H
#define CERIA_CPU_COUNT_H

/* The affinity count, lowered to the tightest cgroup quota. `root` goes before /proc and /sys. */
unsigned ceria__cpu_count(const char *root);

#endif
