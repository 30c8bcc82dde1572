import { createHost } from 'mortise/edge'
import { words } from './bundle/index.js'

const [text, count, spin, stop, ending] = ['text', 'count', 'spin', 'stop', 'ending'].map((id) =>
  document.getElementById(id),
)

const host = await createHost()
// With no limit on fuel or time, only the button ends its loop.
await host.load(words, { limits: { fuel: 'none', timeout: 'none' } })

function show(state) {
  ending.textContent = state
  spin.disabled = state === 'spinning'
  stop.disabled = !spin.disabled
}

text.oninput = async () => {
  // What a plugin gives goes into the page as text, never as HTML.
  count.textContent = `${await host.call('words.count', text.value)} words`
}

spin.onclick = async () => {
  const controller = new AbortController()
  stop.onclick = () => controller.abort()
  show('spinning')
  const { fault } = await host.tryCall('words.spin', null, { signal: controller.signal })
  show(fault.code)
}

show('')
await text.oninput()
