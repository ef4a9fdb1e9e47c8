/* A Spin model of the sleep and wake protocol in scheduler/base/event_count.c and
 * scheduler/core/{sleep,wake,threads}.c. Each statement is one atomic access.
 *
 * The program spawns jobs and may then wait for all of them, either in the caller slot (worker 0) or in the
 * waiter queue. A job may block for ever. When nothing can move any more, no job may be queued while a worker
 * is free, and the program may not be waiting for jobs that have all ended.
 *
 * With WATCHER, the workers' threads may leave a backlog to one of them that is in a timed sleep. With DOZING,
 * the program leaves them all asleep at first, and the backup worker must notice the jobs.
 *
 * Defining one of the NO_*_RECHECK names removes a check between preparing to wait and sleeping. Spin must
 * then find an error. */
#ifndef WORKERS
#define WORKERS 2
#endif
#ifndef JOBS
#define JOBS 2
#endif
#define BACKUP WORKERS
#define WAITERS (WORKERS + 1)

byte backlog, pending, blocked;
bool is_announced[WORKERS + 2];
bool is_asleep[WORKERS];
byte sleeper_counts;
bool has_watcher, is_dozing, backup_works;
bool is_caller_slot_taken, caller_is_waiting, backup_sleeps, is_awaited, program_waits;

/* Each event count has one sleeper here, so its key has changed exactly when it is no longer odd. */
#define prepare_wait(event) is_announced[event] = true
#define sleep_on(event) !is_announced[event]
#define wake(event) is_announced[event] = false

inline mark_awake(which) {
    d_step { won = is_asleep[which]; is_asleep[which] = false };
    if :: won -> sleeper_counts-- :: else fi
}

inline wake_backup() {
    if
    :: !is_caller_slot_taken ->
        d_step { won = backup_sleeps; backup_sleeps = false };
        if :: won -> won = false; wake(BACKUP) :: else fi
    :: else
    fi
}

inline announce_work() {
    if
    :: sleeper_counts > 0 ->
        do
        :: other < WORKERS ->
            mark_awake(other);
            if :: won -> wake(other); break :: else -> other++ fi
        :: else -> break
        od;
        atomic { other = 0; won = false }
    :: else
    fi;
    wake_backup()
}

inline request_watcher() {
    if
    :: is_dozing ->
        if :: backup_works -> is_dozing = false; announce_work() :: else fi;
        d_step { won = backup_sleeps; backup_sleeps = false };
        if :: won -> won = false; wake(BACKUP) :: else fi
    :: !is_dozing && !has_watcher -> announce_work()
    :: else -> wake_backup()
    fi
}

inline check_dozing() {
    if :: is_dozing && backlog > 0 -> is_dozing = false; announce_work() :: else fi
}

/* Whoever takes from the backlog and leaves some announces them. */
inline run_job() {
    d_step { backlog > 0 -> backlog--; won = backlog > 0 };
    if :: won -> won = false; request_watcher() :: else fi;
    if
    :: blocked++; false
    :: pending--
    fi;
    if
    :: is_awaited ->
        if :: pending == 0 -> is_awaited = false; wake(0); wake(WAITERS) :: else fi
    :: else
    fi
}

inline sleep_until_work(which, is_waiter) {
    prepare_wait(which);
    sleeper_counts++;
    is_asleep[which] = true;
    if :: is_waiter -> is_awaited = true :: else fi;
    if
#ifndef NO_GOAL_RECHECK
    :: is_waiter && pending == 0
#endif
    :: else ->
        if
#ifndef NO_WORK_RECHECK
        :: backlog > 0 && !has_watcher
#endif
        :: else -> sleep_on(which)
        fi
    fi;
    mark_awake(which);
    won = false
}

inline release_slot() {
    is_caller_slot_taken = false;
    if :: caller_is_waiting -> wake(WAITERS) :: else fi;
    if :: pending > 0 -> request_watcher() :: else fi
}

#define LOCALS byte other; bool won

proctype worker_thread(byte index) {
    LOCALS;
    do
    :: run_job()
    :: backlog == 0 -> sleep_until_work(index, false)
#ifdef WATCHER
    :: atomic { backlog > 0 && !has_watcher -> has_watcher = true };
        /* Its sleep ends by itself. It may then run a job that blocks, so it hands its duty on first. */
        has_watcher = false;
        if :: backlog > 0 -> announce_work() :: else fi;
        if :: run_job() :: backlog == 0 fi
#endif
    od
}

/* Its ticks only delay it, so they are left out. */
proctype backup() {
    LOCALS;
    do
    :: prepare_wait(BACKUP);
#ifdef NO_BACKUP_RECHECK
        won = !is_caller_slot_taken && backlog > 0;
        backup_sleeps = true;
#else
        backup_sleeps = true;
#ifndef NO_DOZING_RECHECK
        check_dozing();
#endif
        if :: !is_caller_slot_taken -> won = backlog > 0 :: else -> won = false fi;
#endif
        if :: !won -> sleep_on(BACKUP) :: else fi;
        backup_sleeps = false;
        if
        :: atomic { won && !caller_is_waiting && !is_caller_slot_taken -> is_caller_slot_taken = true };
#ifdef DOZING
            backup_works = true;
            check_dozing();
#endif
            do
            :: !caller_is_waiting -> if :: run_job() :: backlog == 0 -> break fi
            :: else -> break
            od;
            backup_works = false;
            release_slot()
        :: else
        fi
    od
}

inline wait_for_all() {
    program_waits = true;
    do
    :: pending == 0 -> break
    :: else ->
        if
        :: atomic { !is_caller_slot_taken -> is_caller_slot_taken = true };
            do
            :: pending == 0 -> break
            :: else -> if :: run_job() :: backlog == 0 -> sleep_until_work(0, true) fi
            od;
            release_slot()
        :: else ->
            prepare_wait(WAITERS);
            caller_is_waiting = true;
            is_awaited = true;
            if
#ifndef NO_WAITERS_RECHECK
            :: pending == 0 || !is_caller_slot_taken
#endif
            :: else -> sleep_on(WAITERS)
            fi;
            caller_is_waiting = false
        fi
    od;
    program_waits = false
}

proctype program() {
    LOCALS;
    byte spawned;
    do
    :: spawned < JOBS ->
        d_step { spawned++; pending++; backlog++; won = backlog == 1 };
        if :: won -> won = false; request_watcher() :: else fi;
        if :: wait_for_all() :: skip fi
    :: else -> break
    od
}

init {
    byte index = 1;
    atomic {
#ifdef DOZING
        is_dozing = true;
#endif
        do :: index < WORKERS -> run worker_thread(index); index++ :: else -> break od;
        run backup();
        run program()
    };
    timeout;
    assert(backlog == 0 || blocked == WORKERS);
    assert(!program_waits || pending > 0)
}
