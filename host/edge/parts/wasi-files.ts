export { PART as wasiFiles } from '../../sandbox/wasi/filesystem.ts'
