export { PART as wasiHttp } from '../../sandbox/wasi/http/index.ts'
