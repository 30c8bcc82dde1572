/** Room for plugins to stop in order, and short enough to feel like an answer to the key. */
const GRACE_MS = 300

/**
 * A signal that Ctrl-C or SIGTERM aborts. The process then has a moment to end by itself, since closing a host waits
 * for a `single` plugin to finish even a cancelled call. A second Ctrl-C ends it at once.
 */
export function interruption(graceMs = GRACE_MS): AbortSignal {
  const controller = new AbortController()
  for (const name of ['SIGINT', 'SIGTERM']) {
    process.once(name, () => {
      controller.abort()
      setTimeout(() => process.exit(), graceMs).unref()
    })
  }
  return controller.signal
}
