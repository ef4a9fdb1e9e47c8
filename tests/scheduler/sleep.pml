/* The sleep and wake protocol of base/gate.c, workers/{rest,wake,threads}.c, under scheduler/.
 * Each statement is one atomic access.
 *
 * The program spawns jobs and may then wait for all, as the guest in seat 0 or in the lobby. A job may block for
 * ever. When nothing can move any more, no job may be queued while a seat is free of blocked jobs, and the
 * program may not be waiting for jobs that have all ended.
 *
 * Defining one of the NO_*_RECHECK names takes out a check between announcing and sleeping; Spin must object. */
#ifndef SEATS
#define SEATS 2
#endif
#ifndef JOBS
#define JOBS 2
#endif
#define STANDBY SEATS
#define LOBBY (SEATS + 1)

byte backlog, pending, blocked;
bool is_announced[SEATS + 2];
bool is_asleep[SEATS];
byte resting;
bool has_guest, guest_in_lobby, standby_sleeps, is_awaited, program_waits;

/* Each gate has one sleeper here, so its ticket has changed exactly when it is no longer odd. */
#define announce(gate) is_announced[gate] = true
#define sleep_on(gate) !is_announced[gate]
#define wake(gate) is_announced[gate] = false

inline rouse(which) {
    d_step { won = is_asleep[which]; is_asleep[which] = false };
    if :: won -> resting-- :: else fi
}

inline announce_work() {
    if
    :: resting > 0 ->
        do
        :: other < SEATS ->
            rouse(other);
            if :: won -> wake(other); break :: else -> other++ fi
        :: else -> break
        od;
        atomic { other = 0; won = false }
    :: else
    fi;
    if
    :: !has_guest ->
        d_step { won = standby_sleeps; standby_sleeps = false };
        if :: won -> won = false; wake(STANDBY) :: else fi
    :: else
    fi
}

/* Whoever takes from the backlog and leaves some announces them. */
inline run_job() {
    d_step { backlog > 0 -> backlog--; won = backlog > 0 };
    if :: won -> announce_work() :: else fi;
    if
    :: blocked++; false
    :: pending--
    fi;
    if
    :: is_awaited ->
        if :: pending == 0 -> is_awaited = false; wake(0); wake(LOBBY) :: else fi
    :: else
    fi
}

inline rest_seat(which, is_waiter) {
    announce(which);
    resting++;
    is_asleep[which] = true;
    if :: is_waiter -> is_awaited = true :: else fi;
    if
#ifndef NO_GOAL_RECHECK
    :: is_waiter && pending == 0
#endif
    :: else ->
        if
#ifndef NO_WORK_RECHECK
        :: backlog > 0
#endif
        :: else -> sleep_on(which)
        fi
    fi;
    rouse(which);
    won = false
}

inline leave_guest_seat() {
    has_guest = false;
    if :: guest_in_lobby -> wake(LOBBY) :: else fi;
    if :: pending > 0 -> announce_work() :: else fi
}

#define LOCALS byte other; bool won

proctype worker(byte seat) {
    LOCALS;
    do
    :: run_job()
    :: backlog == 0 -> rest_seat(seat, false)
    od
}

/* Its ticks only delay it, so they are left out. */
proctype standby() {
    LOCALS;
    do
    :: announce(STANDBY);
#ifdef NO_STANDBY_RECHECK
        won = !has_guest && backlog > 0;
        standby_sleeps = true;
#else
        standby_sleeps = true;
        if :: !has_guest -> won = backlog > 0 :: else -> won = false fi;
#endif
        if :: !won -> sleep_on(STANDBY) :: else fi;
        standby_sleeps = false;
        if
        :: atomic { won && !guest_in_lobby && !has_guest -> has_guest = true };
            do
            :: !guest_in_lobby -> if :: run_job() :: backlog == 0 -> break fi
            :: else -> break
            od;
            leave_guest_seat()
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
        :: atomic { !has_guest -> has_guest = true };
            do
            :: pending == 0 -> break
            :: else -> if :: run_job() :: backlog == 0 -> rest_seat(0, true) fi
            od;
            leave_guest_seat()
        :: else ->
            announce(LOBBY);
            guest_in_lobby = true;
            is_awaited = true;
            if
#ifndef NO_LOBBY_RECHECK
            :: pending == 0 || !has_guest
#endif
            :: else -> sleep_on(LOBBY)
            fi;
            guest_in_lobby = false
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
        if :: won -> announce_work() :: else fi;
        if :: wait_for_all() :: skip fi
    :: else -> break
    od
}

init {
    byte seat = 1;
    atomic {
        do :: seat < SEATS -> run worker(seat); seat++ :: else -> break od;
        run standby();
        run program()
    };
    timeout;
    assert(backlog == 0 || blocked == SEATS);
    assert(!program_waits || pending > 0)
}
