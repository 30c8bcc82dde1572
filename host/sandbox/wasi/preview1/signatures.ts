// The core types of WASI preview 1. In the table, `i` is an i32 and `I` an i64.
const PARAMETERS: Record<string, string> = {
  '': 'sched_yield',
  i: 'fd_close fd_datasync fd_sync proc_raise proc_exit',
  ii: `args_get args_sizes_get environ_get environ_sizes_get clock_res_get fd_fdstat_get fd_fdstat_set_flags
    fd_filestat_get fd_prestat_get fd_renumber fd_tell random_get sock_shutdown`,
  iI: 'fd_filestat_set_size',
  iii: 'fd_prestat_dir_name path_create_directory path_remove_directory path_unlink_file sock_accept',
  iIi: 'clock_time_get',
  iII: 'fd_allocate fd_fdstat_set_rights',
  iiii: 'fd_read fd_write poll_oneoff',
  iIii: 'fd_seek',
  iIIi: 'fd_advise fd_filestat_set_times',
  iiiii: 'path_filestat_get path_symlink sock_send',
  iiiIi: 'fd_pread fd_pwrite fd_readdir',
  iiiiii: 'path_readlink path_rename sock_recv',
  iiiiiii: 'path_link',
  iiiiIIi: 'path_filestat_set_times',
  iiiiiIIii: 'path_open',
}

/** By name, as in `i32 i64 -> i32`. Every function but `proc_exit` returns an error number. */
export const PREVIEW1_TYPES: Record<string, string> = Object.fromEntries(
  Object.entries(PARAMETERS).flatMap(([letters, names]) => {
    const params = Array.from(letters, (letter) => (letter === 'I' ? 'i64 ' : 'i32 ')).join('')
    return names.split(/\s+/).map((name) => [name, `${params}->${name === 'proc_exit' ? '' : ' i32'}`])
  }),
)
