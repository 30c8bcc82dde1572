import { definePlugin, Fault } from 'mortise/sdk'
import { textOfHtml } from './html.ts'

export default definePlugin({
  capabilities: {
    async 'web.fetch'({ url }) {
      const response = await fetch(url)
      const type = response.headers.get('content-type') ?? 'text/plain'
      if (!/^text\/|json|xml|javascript|yaml/i.test(type)) throw new Fault('not-text', `${url} is ${type}, not text.`)
      const body = await response.text()
      const text = /html/i.test(type) ? textOfHtml(body) : body
      if (response.ok) return text
      throw new Fault('bad-status', `${url} answered with the status ${response.status}.\n${text.slice(0, 500)}`)
    },
  },
})
