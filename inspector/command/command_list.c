/* Lists every command, in the order of the help. */
#include "command/command_list.h"

extern const struct command report_command, info_command, print_command, header_command,
    attrs_command, type_command, lookup_command, stack_command, tasks_command, frame_command,
    up_command, down_command, locals_command, list_command, watch_command, heap_command,
    memory_command, find_command, referrers_command, why_command, retained_command, waste_command,
    diff_command, monitor_command, query_command, verify_command, export_command, layout_command,
    snapshot_command;

const struct topic *const topics[] = {
    TOPIC("Start here", &report_command),
    TOPIC("Objects", &info_command, &print_command, &header_command, &attrs_command, &type_command,
          &lookup_command),
    TOPIC("Threads", &stack_command, &tasks_command),
    TOPIC("In GDB", &frame_command, &up_command, &down_command, &locals_command, &list_command,
          &watch_command),
    TOPIC("The heap", &heap_command, &memory_command, &find_command, &referrers_command,
          &why_command, &retained_command, &waste_command, &diff_command, &monitor_command,
          &query_command, &verify_command),
    TOPIC("Exports", &export_command),
    TOPIC("Builds and snapshots", &layout_command, &snapshot_command),
    NULL,
};
