/* How many threads the machine lets this process run at once. */
#ifndef CERIA_CPU_COUNT_H
#define CERIA_CPU_COUNT_H

/* The affinity count, lowered to the tightest cgroup quota. */
unsigned ceria__cpu_count(void);

/* `root` goes before /proc and /sys. */
unsigned ceria__lower_to_quota(unsigned count, const char *root);

#endif
