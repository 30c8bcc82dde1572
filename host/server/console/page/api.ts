import { useCallback, useEffect, useState } from 'preact/hooks'
import type { FaultData } from '../../../wire/fault.ts'

const POLL_MS = 1000
const TOKEN = 'mortise-token'

/** It is kept for this tab alone. In a cookie it would go to every other port of this machine too. */
export const token = {
  get: (): string | null => sessionStorage.getItem(TOKEN),
  set(value: string | null): void {
    if (value) sessionStorage.setItem(TOKEN, value)
    else sessionStorage.removeItem(TOKEN)
    dispatchEvent(new Event('hashchange'))
  },
}

/** A path of the server's, which a proxy may have put under a prefix. Values keep their JSON tags, in and out. */
export async function send(method: string, path: string, value?: unknown, headers?: object): Promise<Response> {
  const init = { method, headers: { authorization: `Bearer ${token.get()}`, ...headers }, body: JSON.stringify(value) }
  const response = await fetch(`..${path}`, init).catch(() =>
    Promise.reject(new Error('The server cannot be reached.')),
  )
  if (response.status === 401) token.set(null)
  return response
}

/** The answer, or else its fault as an error. */
export async function ask<Value>(method: string, path: string, value?: unknown): Promise<Value> {
  const response = await send(method, path, value)
  const answer = await response.json()
  if (response.ok) return answer
  throw new Error((answer.fault as FaultData).message)
}

export interface Polled<Value> {
  value?: Value
  error?: string
  refresh(): void
}

/** What is at a path. While it is `live` and the tab can be seen, that is asked for again each second. */
export function usePolled<Value>(path: string, live = true): Polled<Value> {
  const [state, setState] = useState<{ value?: Value; error?: string }>({})
  const [round, setRound] = useState(0)
  useEffect(() => {
    let wanted = true
    let timer: number | undefined
    const poll = async (): Promise<void> => {
      if (!document.hidden || timer === undefined) {
        const news = await ask<Value>('GET', path).then(
          (value) => ({ value, error: undefined }),
          (error) => ({ error: error.message }),
        )
        if (wanted) setState((before) => ({ ...before, ...news }))
      }
      if (wanted && live) timer = window.setTimeout(poll, POLL_MS)
    }
    void poll()
    return (): void => {
      wanted = false
      clearTimeout(timer)
    }
  }, [path, live, round])
  return { ...state, refresh: useCallback(() => setRound((count) => count + 1), []) }
}

export interface Action {
  busy: boolean
  error?: string
  run(work: () => Promise<unknown>): void
}

/** Something that a person sets off. A second try is ignored while the first is under way. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ busy: false })
  const run: Action['run'] = (work) => {
    if (state.busy) return
    setState({ busy: true })
    work().then(
      () => setState({ busy: false }),
      (error) => setState({ busy: false, error: error.message }),
    )
  }
  return { ...state, run }
}
