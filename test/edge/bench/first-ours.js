import { createHost } from 'mortise/edge'
import { markdown } from './bundle/index.js'

export default async () => {
  const host = await createHost()
  await host.load(markdown)
  return host.call('markdown.render', { text: '# Hi' })
}
