/* The notes of a 64-bit Linux core, which the C library declares for our own machine only. */
#pragma once

#include "base/basics.h"

/* NT_PRSTATUS, up to the registers. After those come 8 bytes that say whether NT_PRFPREG follows.
 */
struct core_thread_status {
    int32_t signal_info[3];
    int16_t signal;
    uint64_t signal_masks[2];
    int32_t id;
    int32_t other_ids[3];
    uint64_t times[8];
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

/* The note that holds a snapshot's attachment. Debuggers ignore a type that they do not know. */
#define ATTACHMENT_OWNER "OBHEAD"
enum {
    ATTACHMENT_TYPE = 0x4f424c59
};
