import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { token, useAction } from './api.ts'
import { Alert } from './parts.tsx'

export function SignIn(): VNode {
  const [text, setText] = useState('')
  const { run, error } = useAction()
  const submit = (event: Event): void => {
    event.preventDefault()
    run(async () => {
      const response = await fetch('api/denials', { headers: { authorization: `Bearer ${text.trim()}` } })
      if (response.ok) return token.set(text.trim())
      throw new Error(response.status === 401 ? 'That token is wrong.' : (await response.json()).fault.message)
    })
  }
  return (
    <main class="sign-in">
      <h1>
        <img src="icon.svg" alt="" /> Mortise
      </h1>
      <form class="card" onSubmit={submit}>
        <label>
          Token <small>The one that mortise serve printed, or MORTISE_TOKEN</small>
          <input type="password" required onInput={(event): void => setText(event.currentTarget.value)} />
        </label>
        <button type="submit">Sign in</button>
        <Alert text={error} />
      </form>
    </main>
  )
}
