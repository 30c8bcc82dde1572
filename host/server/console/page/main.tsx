import { render, type VNode } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import { token } from './api.ts'
import { Denials, Events } from './events.tsx'
import { Journal, Journals } from './journals.tsx'
import { Overview } from './overview.tsx'
import { Plugin } from './plugin.tsx'
import { Session, Sessions } from './sessions.tsx'
import { SignIn } from './sign-in.tsx'
import { Trace, Traces } from './traces.tsx'

/** `#/NAME` shows a section's list, and `#/NAME/ID` one of its items. */
const SECTIONS: { name: string; title: string; List(): VNode; Item?(props: { id: string }): VNode }[] = [
  { name: 'plugins', title: 'Plugins', List: Overview, Item: Plugin },
  { name: 'events', title: 'Events', List: Events },
  { name: 'denials', title: 'Denials', List: Denials },
  { name: 'traces', title: 'Traces', List: Traces, Item: Trace },
  { name: 'journals', title: 'Journals', List: Journals, Item: Journal },
  { name: 'sessions', title: 'Sessions', List: Sessions, Item: Session },
]

/** The printed link has the token in its fragment, which is sent to no server. It leaves the address at once. */
function readPlace(): { name: string; id?: string; token: string | null } {
  const [, given] = /^#token=(.*)/.exec(location.hash) ?? []
  if (given !== undefined) {
    history.replaceState(null, '', '#/plugins')
    token.set(given)
  }
  const [, name, id] = /^#\/(\w+)(?:\/([^/?#]+))?/.exec(location.hash) ?? []
  return { name, id, token: token.get() }
}

function Console(): VNode {
  const [place, setPlace] = useState(readPlace)
  const main = useRef<HTMLElement>(null)
  const section = SECTIONS.find(({ name }) => name === place.name) ?? SECTIONS[0]
  const { title, List, Item } = section
  useEffect(() => {
    addEventListener('hashchange', () => {
      setPlace(readPlace())
      main.current?.focus({ preventScroll: true })
      scrollTo(0, 0)
    })
  }, [])
  useEffect(() => {
    document.title = `${title} · Mortise`
  }, [title])

  if (!place.token) return <SignIn />
  return (
    <>
      <header>
        <strong>
          <img src="icon.svg" alt="" /> Mortise
        </strong>
        <nav>
          {SECTIONS.map((one) => (
            <a key={one.name} href={`#/${one.name}`} aria-current={one === section ? 'page' : undefined}>
              {one.title}
            </a>
          ))}
        </nav>
        <button type="button" class="sign-out" onClick={(): void => token.set(null)}>
          Sign out
        </button>
      </header>
      <main ref={main} tabIndex={-1}>
        {place.id && Item ? <Item key={place.id} id={place.id} /> : <List />}
      </main>
    </>
  )
}

render(<Console />, document.body)
