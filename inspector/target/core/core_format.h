/* The notes of a 64-bit Linux core, which the C library declares for our own machine only. */
#pragma once

#include "base/basics.h"

/* NT_PRSTATUS, up to the registers. The word after those says whether NT_PRFPREG follows. */
struct core_thread_status {
    int32_t signal_info[3];
    int16_t signal;
    uint64_t signal_masks[2];
    int32_t id;
    int32_t other_ids[3];
    struct {
        uint64_t seconds;
        uint64_t microseconds;
    } user_time, system_time, children_times[2];
};

/* NT_PRPSINFO */
struct core_process_info {
    uint64_t state_and_flags[2];
    uint32_t user_and_group[2];
    int32_t pid;
    int32_t other_ids[3];
    char name[16];
    char arguments[80];
};

/* The start of NT_SIGINFO. */
struct core_signal_info {
    int32_t signal;
    int32_t error_number;
    int32_t code; /* positive if the kernel raised it */
    address_t address;
};

/* NT_FILE is this header, the entries, and then their paths. */
struct core_file_header {
    uint64_t count;
    uint64_t offset_unit;
};

struct core_file_entry {
    address_t start;
    address_t end;
    uint64_t offset;
};

/* A snapshot's own notes. Debuggers ignore a type that they do not know. */
#define SNAPSHOT_OWNER "OBHEAD"
enum {
    SNAPSHOT_ATTACHMENT = 0x4f424c59,
    SNAPSHOT_SYMBOLS = 0x4f425359,
    SNAPSHOT_TIME = 0x4f42544d,      /* a double: the seconds from 1970 to the pause */
    SNAPSHOT_RESIDENCY = 0x4f425253, /* the PSS in a word, and then each struct page_run */
    SNAPSHOT_THREAD = 0x4f425448,
};

/* SNAPSHOT_THREAD follows a thread's NT_PRSTATUS, with what its registers may not show. */
struct snapshot_thread {
    uint64_t activity; /* an enum native_activity */
    int64_t call_number;
    uint64_t cpu_microseconds; /* 0 if that is not known */
};

/* SNAPSHOT_SYMBOLS is this header, a module's .symtab, and its .strtab. */
struct snapshot_symbols_header {
    address_t module_start;
    uint64_t symbols_size;
};
