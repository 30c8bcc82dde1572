export { type ServeOptions, type Serving, serve } from './serve.ts'
export { exportSpans } from './telemetry.ts'
