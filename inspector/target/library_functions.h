/* The functions that obhead calls in each library that it loads on demand. */
#pragma once

/* clang-format off */
#define LIBARCHIVE_FUNCTIONS(each) \
    each(archive_error_string) each(archive_filter_bytes) each(archive_read_data_block) \
    each(archive_read_free) each(archive_read_new) each(archive_read_next_header) \
    each(archive_read_open_fd) each(archive_read_support_filter_by_code) \
    each(archive_read_support_format_raw)

#define LIBDEBUGINFOD_FUNCTIONS(each) \
    each(debuginfod_begin) each(debuginfod_end) each(debuginfod_find_debuginfo) \
    each(debuginfod_get_user_data) each(debuginfod_set_progressfn) each(debuginfod_set_user_data)

#define LIBDWARF_FUNCTIONS(each) \
    each(dwarf_attr) each(dwarf_attrlist) each(dwarf_child) each(dwarf_dealloc) \
    each(dwarf_dealloc_attribute) each(dwarf_dealloc_die) each(dwarf_dealloc_error) \
    each(dwarf_dieoffset) each(dwarf_errmsg) each(dwarf_find_die_given_sig8) each(dwarf_formsdata) \
    each(dwarf_formsig8) each(dwarf_formstring) each(dwarf_formudata) \
    each(dwarf_get_die_infotypes_flag) each(dwarf_global_formref) each(dwarf_next_cu_header_d) \
    each(dwarf_object_finish) each(dwarf_object_init_b) each(dwarf_offdie_b) \
    each(dwarf_set_de_alloc_flag) each(dwarf_set_tied_dbg) each(dwarf_siblingof_b) each(dwarf_tag) \
    each(dwarf_whatattr) each(dwarf_whatform)

#define LIBDW_FUNCTIONS(each) \
    each(dwarf_addrdie) each(dwarf_attr_integrate) each(dwarf_begin_elf) each(dwarf_child) \
    each(dwarf_decl_file) each(dwarf_decl_line) each(dwarf_diename) each(dwarf_dieoffset) \
    each(dwarf_end) each(dwarf_filesrc) each(dwarf_formref_die) each(dwarf_formudata) \
    each(dwarf_get_units) each(dwarf_getfuncs) each(dwarf_getsrc_die) each(dwarf_getsrcfiles) \
    each(dwarf_haspc) each(dwarf_lineno) each(dwarf_linesrc) each(dwarf_new_oom_handler) \
    each(dwarf_ranges) each(dwarf_setalt) each(dwarf_siblingof) each(dwarf_srclang) \
    each(dwarf_tag)

#define LIBDWFL_FUNCTIONS(each) \
    each(dwarf_cfi_addrframe) each(dwarf_frame_cfa) each(dwarf_frame_info) \
    each(dwarf_frame_register) each(dwfl_addrmodule) each(dwfl_begin) each(dwfl_end) \
    each(dwfl_errmsg) each(dwfl_module_dwarf_cfi) each(dwfl_module_eh_cfi) each(dwfl_module_info) \
    each(dwfl_report_end) each(dwfl_report_module)

#define LIBSQLITE_FUNCTIONS(each) \
    each(sqlite3_close) each(sqlite3_column_count) each(sqlite3_column_decltype) \
    each(sqlite3_column_name) each(sqlite3_column_value) each(sqlite3_complete) \
    each(sqlite3_create_function) each(sqlite3_create_module) \
    each(sqlite3_declare_vtab) each(sqlite3_errcode) each(sqlite3_errmsg) each(sqlite3_exec) \
    each(sqlite3_finalize) each(sqlite3_limit) each(sqlite3_memory_used) each(sqlite3_open_v2) \
    each(sqlite3_prepare_v2) each(sqlite3_progress_handler) each(sqlite3_result_blob64) \
    each(sqlite3_result_double) each(sqlite3_result_error_code) each(sqlite3_result_int64) \
    each(sqlite3_result_null) each(sqlite3_result_text64) each(sqlite3_set_authorizer) \
    each(sqlite3_step) each(sqlite3_stmt_readonly) each(sqlite3_strglob) each(sqlite3_strlike) \
    each(sqlite3_user_data) each(sqlite3_value_bytes) each(sqlite3_value_double) \
    each(sqlite3_value_int64) each(sqlite3_value_text) \
    each(sqlite3_value_type) each(sqlite3_vtab_collation)
/* clang-format on */
