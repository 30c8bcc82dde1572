import { setTimeout } from './timers.ts'

type Listener = (event: { type: 'abort'; target: AbortSignal }) => void

let abort: (signal: AbortSignal, reason: unknown) => void

export class AbortSignal {
  aborted = false
  reason: unknown
  onabort: Listener | null = null
  readonly #listeners = new Set<Listener>()

  static {
    abort = (signal, reason = new DOMException('This operation was aborted', 'AbortError')): void => {
      if (signal.aborted) return
      signal.aborted = true
      signal.reason = reason
      for (const listener of [signal.onabort, ...signal.#listeners]) listener?.({ type: 'abort', target: signal })
      signal.#listeners.clear()
    }
  }

  static abort(reason?: unknown): AbortSignal {
    const signal = new AbortSignal()
    abort(signal, reason)
    return signal
  }

  static timeout(ms: number): AbortSignal {
    const signal = new AbortSignal()
    setTimeout(() => abort(signal, new DOMException('The operation timed out', 'TimeoutError')), ms)
    return signal
  }

  static any(signals: Iterable<AbortSignal>): AbortSignal {
    const signal = new AbortSignal()
    for (const source of signals) {
      if (source.aborted) abort(signal, source.reason)
      else source.addEventListener('abort', () => abort(signal, source.reason))
    }
    return signal
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.reason
  }

  addEventListener(type: string, listener: Listener): void {
    if (type === 'abort') this.#listeners.add(listener)
  }

  removeEventListener(type: string, listener: Listener): void {
    if (type === 'abort') this.#listeners.delete(listener)
  }
}

export class AbortController {
  readonly signal = new AbortSignal()

  abort(reason?: unknown): void {
    abort(this.signal, reason)
  }
}
